#include "validate/logs/sweep_file.hpp"

namespace collsim::logs {
namespace {

constexpr int sweep_format = 1;

PublishedSweep read_sweep(const Value& entry) {
  entry.allow_keys({"name", "link", "platform", "grade", "assumed", "fit", "scenario", "points"});
  PublishedSweep sweep{.name = entry.at("name").as_text(), .scenario = entry.at("scenario")};
  if (!sweep.scenario.is_map()) sweep.scenario.expected("a scenario");
  if (const Value* grade = entry.find("grade")) sweep.grade = grade->as_enum<Grade>(grade_names);
  if (const Value* fit = entry.find("fit")) sweep.fit = fit->as_bool();
  for (const Value& point : entry.at("points").items()) {
    const std::span<const Value> pair = point.items();
    if (pair.size() != 2) point.expected("[bytes, microseconds]");
    sweep.points.emplace_back(pair[0].as_bytes(), Time::from_us(pair[1].as_number(1e-3, 1e12)));
  }
  if (sweep.points.empty()) entry.at("points").fail("a sweep needs at least one point");
  return sweep;
}

}  // namespace

std::vector<PublishedSweep> read_sweeps(const Value& document) {
  check_format(document, sweep_format);
  document.allow_keys({"format", "source", "sweeps"});
  std::vector<PublishedSweep> sweeps;
  for (const Value& entry : document.at("sweeps").items()) sweeps.push_back(read_sweep(entry));
  return sweeps;
}

}  // namespace collsim::logs

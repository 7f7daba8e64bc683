#include "validate/logs/published_runs.hpp"

namespace collsim::logs {
namespace {

constexpr int published_format = 1;

PublishedRun read_published_run(const Value& entry) {
  entry.allow_keys({"name", "link", "platform", "grade", "assumed", "fit", "scenario", "points"});
  PublishedRun run{.name = entry.at("name").as_text(), .scenario = entry.at("scenario")};
  if (!run.scenario.is_map()) run.scenario.expected("a scenario");
  if (const Value* grade = entry.find("grade")) run.grade = grade->as_enum<Grade>(grade_names);
  if (const Value* fit = entry.find("fit")) run.fit = fit->as_bool();
  for (const Value& point : entry.at("points").items()) {
    const std::span<const Value> pair = point.items();
    if (pair.size() != 2) point.expected("[bytes, microseconds]");
    run.points.emplace_back(pair[0].as_bytes(), Time::from_us(pair[1].as_number(1e-3, 1e12)));
  }
  if (run.points.empty()) entry.at("points").fail("a run needs at least one point");
  return run;
}

}  // namespace

std::vector<PublishedRun> read_published_runs(const Value& document) {
  check_format(document, published_format);
  document.allow_keys({"format", "source", "sweeps"});
  std::vector<PublishedRun> runs;
  for (const Value& entry : document.at("sweeps").items()) runs.push_back(read_published_run(entry));
  return runs;
}

}  // namespace collsim::logs

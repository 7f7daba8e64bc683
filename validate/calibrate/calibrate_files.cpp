#include "validate/calibrate/calibrate_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/yaml.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::calibrate {
namespace {

std::string describe_file(const logs::MeasuredFile& file) {
  Value item;
  item.put("file", Literal(file.path));
  if (file.validation) {
    for (const auto& [name, value] : file.validation->hardware) item.put(name, Literal(value));
  }
  for (const logs::TestRun& run : file.runs) {
    if (!run.gpus.empty()) item.put("gpu", Literal(run.gpus.front()));
    if (run.nccl) item.put("nccl", Literal(to_string(*run.nccl)));
  }
  return to_flow_yaml(item);
}

std::string describe_fit(const std::vector<logs::MeasuredFile>& files, const Dataset& dataset,
                         const Calibration& calibration) {
  std::string text = "fit:\n  method: robust least squares on relative error, held near the starting costs\n";
  std::vector<std::string> topologies;
  for (const Series& series : dataset.series) {
    if (std::ranges::count(topologies, series.scenario.cluster.name) == 0)
      topologies.push_back(series.scenario.cluster.name);
  }
  text += fmt::format("  topologies: {}\n  measured:\n", to_flow_yaml(Literal::list(topologies)));
  for (const logs::MeasuredFile& file : files) text += fmt::format("    - {}\n", describe_file(file));
  text += "  median_error:\n";
  const auto add = [&](std::string_view key, std::optional<Role> role) {
    if (const auto found = accuracy(dataset, calibration, std::nullopt, role)) {
      text += fmt::format("    {}: {{points: {}, before: {:.1f}%, after: {:.1f}%}}\n", key, found->points,
                          100 * found->before.median, 100 * found->after.median);
    }
  };
  add("all", std::nullopt);
  add("held_out_sizes", Role::held_out_size);
  add("held_out_settings", Role::held_out_setting);
  add("held_out_files", Role::held_out_group);
  return text;
}

std::string comment_on(const std::string& key, const Calibration& calibration) {
  const auto cost = std::ranges::find(calibration.costs, key, &FittedCost::key);
  if (cost == calibration.costs.end() || !cost->uncertainty) return "from the starting profile";
  return fmt::format("+-{:.1f}%, was {}{}", 100 * *cost->uncertainty, cost->text(cost->start),
                     cost->at_bound ? "; at its bound" : "");
}

std::string describe_costs(const Value& costs, const std::string& prefix, const std::string& indent,
                           const Calibration& calibration) {
  std::string text;
  for (const Value& entry : costs.entries()) {
    const std::string start = indent + entry.key() + ":";
    if (entry.is_scalar()) {
      text += fmt::format("{:<40} # {}\n", start + " " + yaml_scalar(entry.as_text()),
                          comment_on(prefix + entry.key(), calibration));
    } else {
      text += start + "\n" + describe_costs(entry, prefix + entry.key() + ".", indent + "  ", calibration);
    }
  }
  return text;
}

/// The profile, as YAML for people to read. The costs of `starting_profile`, which may be null, carry over
/// unless they were fitted again.
std::string to_profile_text(const std::vector<logs::MeasuredFile>& files, const Dataset& dataset,
                            const Calibration& calibration, const Coverage& coverage,
                            const Value& starting_profile) {
  std::string text =
      "# A cost profile from `sim calibrate`. Use it with --calibration, or as a scenario's `calibration`.\n"
      "# Each +- is one standard deviation. The costs that are not here keep their built-in values.\n";
  text += fmt::format("format: {}\nhardware:\n", profile_format);
  for (const HardwareKind& kind : calibration.hardware) text += fmt::format("  - {}\n", to_flow_yaml(kind));
  text += describe_fit(files, dataset, calibration);
  if (!coverage.regimes.empty()) text += "regimes:\n";
  for (const MeasuredRegime& regime : coverage.regimes) text += fmt::format("  - {}\n", to_flow_yaml(regime));

  Value costs;
  if (!starting_profile.is_null()) {
    // Only what was in force for some measurement, so that no TCP cost changes its kind of network.
    for (const HardwareKind& kind : calibration.hardware) {
      Warnings given_already;
      costs.merge(usable_costs(starting_profile, kind, given_already));
    }
  }
  costs.merge(determined_costs(calibration));
  return text + "costs:\n" + describe_costs(costs, "", "  ", calibration);
}

}  // namespace

FittedProfile calibrate_files(const Value& measured, const Value& scenario, const CalibrationOptions& options,
                              Warnings& warnings) {
  std::vector<logs::MeasuredFile> files;
  for (const Value& path : measured.items())
    files.push_back(logs::load_measured_file(path.as_text(), path.where(), warnings));
  const Value* start = scenario.find("calibration");
  const bool has_logs =
      std::ranges::any_of(files, [](const logs::MeasuredFile& file) { return !file.runs.empty(); });
  if (!has_logs && std::ssize(scenario.entries()) > int{start != nullptr} + int{scenario.has("costs")})
    warnings.add(
        "these files carry their own scenarios, so of the one given only `calibration` and `costs` are used");

  FittedProfile fit{make_dataset(files, scenario, warnings)};
  if (start != nullptr && !options.prior.is_null())
    start->fail("a fit stays near either this profile or --prior; give one of them");
  if (options.hold_out_groups && fit.dataset.groups.size() < 2)
    throw InputError({"--hold-out"}, "leaving out each file in turn needs two or more");
  const Value starting_profile = start != nullptr ? load_yaml(start->as_path(), start->where()) : Value();
  if (const Value* fixed = scenario.find("costs"))
    warnings.add(fixed->where(), "these go on top of any profile, so they are not fitted");
  if (options.announce) options.announce(forecast_fit(fit.dataset, options), "measurements");
  find_closed_picks(fit.dataset, options);
  fit.calibration = calibrate(fit.dataset, options, warnings);
  if (options.prior.is_null()) fit.coverage = find_coverage(fit.dataset, fit.calibration, options);
  fit.text = to_profile_text(files, fit.dataset, fit.calibration, fit.coverage, starting_profile);
  return fit;
}

}  // namespace collsim::calibrate

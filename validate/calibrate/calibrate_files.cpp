#include "validate/calibrate/calibrate_files.hpp"

#include "model/base/yaml.hpp"
#include "validate/calibrate/profile_file.hpp"

namespace collsim::calibrate {

FittedProfile calibrate_files(const Value& measured, const Value& scenario, const CalibrationOptions& options,
                              Warnings& warnings) {
  std::vector<logs::MeasuredFile> files;
  for (const Value& path : measured.items())
    files.push_back(logs::load_measured_file(path.as_text(), path.where(), warnings));
  const Value* start = scenario.find("calibration");
  const bool has_logs =
      std::ranges::any_of(files, [](const logs::MeasuredFile& file) { return !file.runs.empty(); });
  if (!has_logs && scenario.entries().size() > (start != nullptr ? 1U : 0U))
    warnings.add("these files carry their own scenarios, so of the one given only `calibration` is used");

  FittedProfile fit{make_dataset(files, scenario, warnings)};
  if (start != nullptr && !options.prior.is_null())
    start->fail("a fit stays near either this profile or --prior; give one of them");
  if (options.hold_out_groups && fit.dataset.groups.size() < 2)
    throw InputError({"--hold-out"}, "leaving out each file in turn needs two or more");
  const Value starting_profile = start != nullptr ? load_yaml(start->as_path(), start->where()) : Value();
  if (const Value* fixed = scenario.find("costs"))
    warnings.add(fixed->where(), "these go on top of any profile, so they are not fitted");
  fit.calibration = calibrate(fit.dataset, options);
  fit.text = to_profile_text(files, fit.dataset, fit.calibration, starting_profile);
  return fit;
}

}  // namespace collsim::calibrate

#include <fmt/core.h>

#include "model/base/output_file.hpp"
#include "model/base/yaml.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/calibrate_report.hpp"
#include "validate/calibrate/profile_file.hpp"

namespace collsim::cli {
namespace {

/// Those of scenario_flags() that describe a job. Every row of a log gives its own size, type, op and root.
constexpr std::array<std::string_view, 9> job_flags{"SCENARIO",        "--topology",   "--nodes",
                                                    "--gpus-per-node", "--collective", "--nccl",
                                                    "--ngpus",         "--iters",      "--set"};

std::vector<Flag> calibrate_flags() {
  std::vector<Flag> all = scenario_flags({});
  std::erase_if(all, [](const Flag& flag) {
    const std::string_view name = split(flag.names, ',').back();
    return std::ranges::count(job_flags, name) == 0 && name != "--format" && name != "--jobs";
  });
  all.insert(
      all.begin() + 1,
      {{"--measured", "FILE...", "Output of nccl-tests, files from sim validate -o, or files of sweeps",
        true},
       {"-o,--output", "PROFILE", "Where to write the profile"},
       {"--hold-out", "SHARE",
        "Of the points, for each trial fit to leave out (default 0.2; 0 for none); or `files`, for each file "
        "in turn"},
       {"--calibration", "FILE", "A cost profile to start from"},
       {"--prior", "FILE", "A cost profile to stay near, where the built-in costs are only a first guess"}});
  return all;
}

/// The scenario for the logs. Without one, it holds at most the profile to start from.
Value read_document(Invocation& invocation, const std::vector<logs::MeasuredFile>& files) {
  const bool has_logs =
      std::ranges::any_of(files, [](const logs::MeasuredFile& file) { return !file.runs.empty(); });
  const auto given = [&](std::string_view flag) { return invocation.has(flag); };
  if (!has_logs && std::ranges::any_of(job_flags, given)) {
    invocation.warnings.add(
        "these files carry their own scenarios, so of the one given only `calibration` is "
        "used");
  }
  if (given("SCENARIO") || given("--topology") || (has_logs && given("--set")))
    return scenario_document(invocation);
  Value document;
  if (given("--calibration")) document.put("calibration", invocation.value("--calibration"));
  return document;
}

calibrate::CalibrationOptions calibration_options(const Invocation& invocation) {
  calibrate::CalibrationOptions options{.jobs = job_count(invocation)};
  if (invocation.has("--hold-out")) {
    const Value share = invocation.value("--hold-out");
    options.hold_out_groups = share.as_text() == "files";
    if (!options.hold_out_groups) options.hold_out = share.as_number(0, 0.5);
  }
  if (invocation.has("--prior")) {
    const Value path = invocation.value("--prior");
    options.prior = load_yaml(path.as_path(), path.where());
  }
  return options;
}

ExitStatus run_calibrate(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  if (!invocation.has("--measured"))
    throw InputError("give the measurements to fit, with --measured FILE...");
  calibrate::CalibrationOptions options = calibration_options(invocation);

  std::vector<logs::MeasuredFile> files;
  for (const std::string& path : invocation.all("--measured"))
    files.push_back(logs::load_measured_file(path, invocation.at("--measured"), invocation.warnings));
  const Value document = read_document(invocation, files);
  const calibrate::Dataset dataset = calibrate::make_dataset(files, document, invocation.warnings);
  const Value* start = document.find("calibration");
  if (start != nullptr && invocation.has("--prior"))
    start->fail("a fit stays near either this profile or --prior; give one of them");
  if (options.hold_out_groups && dataset.groups.size() < 2)
    throw InputError({"--hold-out"}, "leaving out each file in turn needs two or more");
  const Value starting_profile = start != nullptr ? load_yaml(start->as_path(), start->where()) : Value();
  if (const Value* fixed = document.find("costs"))
    invocation.warnings.add(fixed->where(), "these go on top of any profile, so they are not fitted");

  const calibrate::Calibration calibration = [&] {
    ProgressMeter meter(invocation.err, "predictions");
    options.progress = meter.progress();
    return calibrate::calibrate(dataset, options);
  }();
  report::add_fit_caveats(dataset, calibration, invocation.warnings);
  if (!invocation.has("--output")) invocation.warnings.add("no profile is written without -o FILE");
  report::print(report::report_calibration(dataset, calibration), format, invocation.warnings,
                invocation.out);
  if (invocation.has("--output")) {
    write_file_atomically(invocation.value("--output"),
                          calibrate::to_profile_text(files, dataset, calibration, starting_profile));
  }
  return exit_done;
}

}  // namespace

Command calibrate_command() {
  return {"calibrate", "Fit the costs to measurements, and write them as a profile",
          R"(  sim calibrate --topology hgx-h100 --measured logs/*.log -o profile.yaml
  sim calibrate --measured sockets.json kernels.json nccl.json -o profile.yaml
  sim run --topology hgx-h100 --nodes 4 --calibration profile.yaml)",
          calibrate_flags(), run_calibrate};
}

}  // namespace collsim::cli

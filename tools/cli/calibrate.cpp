#include "model/base/output_file.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/answers.hpp"

namespace collsim::cli {
namespace {

/// Those of scenario_flags() that apply. Every row of a log gives its own size, type, op and root.
constexpr std::array<std::string_view, 11> job_flags{
    "SCENARIO", "--topology", "--nodes", "--gpus-per-node", "--collective", "--nccl",
    "--ngpus",  "--iters",    "--set",   "--format",        "--jobs"};

std::vector<Flag> calibrate_flags() {
  std::vector<Flag> all = scenario_flags({});
  std::erase_if(all, [](const Flag& flag) { return std::ranges::count(job_flags, flag.key()) == 0; });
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

calibrate::FittedProfile fit_profile(Invocation& invocation) {
  ProgressMeter meter(invocation, "predictions");
  calibrate::CalibrationOptions options{meter.options()};
  options.prior = invocation.value("--prior");
  if (const Value share = invocation.value("--hold-out"); !share.is_null()) {
    options.hold_out_groups = share.as_text() == "files";
    if (!options.hold_out_groups) options.hold_out = share.as_number(0, 0.5);
  }
  const bool names_machine = invocation.has("SCENARIO") || invocation.has("--topology");
  const Value scenario =
      names_machine ? scenario_document(invocation) : partial_scenario(invocation, "SCENARIO");
  return calibrate::calibrate_files(invocation.list("--measured", invocation.at("--measured")), scenario,
                                    options, invocation.warnings);
}

ExitStatus run_calibrate(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  if (!invocation.has("--measured"))
    throw InputError("give the measurements to fit, with --measured FILE...");
  const calibrate::FittedProfile fit = fit_profile(invocation);
  const report::Report report = report::report_of(fit, invocation.warnings);
  if (!invocation.has("--output")) invocation.warnings.add("no profile is written without -o FILE");
  report::print(report, format, invocation.warnings, invocation.out);
  if (invocation.has("--output")) write_file_atomically(invocation.value("--output"), fit.text);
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

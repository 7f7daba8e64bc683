#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/sweep_report.hpp"

namespace collsim {
namespace {

/// The file's axes, then those of --vary. A flag takes the place of the file's axis over the same keys.
std::vector<Axis> gather_axes(const Value& document, const Invocation& invocation) {
  const Value* written = document.find("sweep");
  std::vector<Axis> axes = written != nullptr ? read_axes(*written) : std::vector<Axis>();
  std::vector<Axis> flagged;
  for (const std::string& assignment : invocation.all("--vary")) {
    const auto [keys, values] = split_assignment(assignment, "--vary");
    const Axis& axis = flagged.emplace_back(parse_axis(keys, values, "--vary"));
    std::erase_if(axes, [&](const Axis& other) { return other.keys == axis.keys; });
  }
  axes.insert(axes.end(), flagged.begin(), flagged.end());
  if (axes.empty()) {
    throw InputError("nothing is varied; add `--vary key.path=a,b,c`, or a `sweep` key to the scenario");
  }
  return axes;
}

ExitStatus sweep(Invocation& invocation) {
  const Format format = output_format(invocation);
  Value document = scenario_document(invocation);
  const std::vector<Axis> axes = gather_axes(document, invocation);
  document.erase("sweep");
  const Sweep result = [&] {
    ProgressMeter meter(invocation.err, "sizes");
    return run_sweep(document, axes,
                     {{invocation.has("--exact"), meter.progress()}, false, job_count(invocation)},
                     invocation.warnings);
  }();
  Warnings already_given;
  const Scenario baseline = read_scenario(document, already_given);
  print(report_sweep(System(baseline, already_given), result), format, invocation.warnings, invocation.out);
  if (std::ranges::all_of(result.points, [](const SweepPoint& point) { return point.error.has_value(); }))
    throw InputError("no point of the sweep can run");
  return exit_done;
}

}  // namespace

Command sweep_command() {
  return {
      "sweep", "Compare a scenario with variations of it, best first",
      R"(  sim sweep scenarios/how-many-nics.yaml
  sim sweep --topology hgx-h100 --nodes 4 -b 1G -e 1G --vary topology.network.nics_per_node=1,2,4,8
  sim sweep --topology hgx-a100 --vary nccl.env.NCCL_MIN_NCHANNELS+nccl.env.NCCL_MAX_NCHANNELS=4,8,16)",
      scenario_flags({{"--vary", "KEY=A,B,...", "Values of a scenario key; KEY+KEY sets several alike", true},
                      {"--exact", "", "Simulate every slice of every call, with no shortcut"}}),
      sweep};
}

}  // namespace collsim

#include "sim/caveats.hpp"
#include "sim/culprit.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/job_report.hpp"
#include "tools/report/run_report.hpp"

namespace collsim {
namespace {

ExitStatus run(Invocation& invocation) {
  const Format format = output_format(invocation);
  const Value document = job_document(invocation);
  if (const Value* sweep = document.find("sweep"))
    invocation.warnings.add(sweep->where(), "only `sim sweep` runs these");
  const Scenario scenario = read_scenario(document, invocation.warnings, Scope::whole_job);
  const System system(scenario, invocation.warnings);
  if (scenario.startup) {
    if (invocation.has("--plan-only"))
      throw InputError({"--plan-only"}, "gives no times, so it cannot estimate start-up");
    const StartupTimes times = estimate_startup(system, *scenario.startup,
                                                run_calls(system, scenario.calls, {{}, /*plan_only=*/true}),
                                                invocation.has("--exact"), invocation.warnings);
    print(report_startup(system, times), format, invocation.warnings, invocation.out);
    return exit_done;
  }
  const std::vector<CallResult> results = [&] {
    ProgressMeter meter(invocation.err, "sizes");
    const RunOptions options{
        {invocation.has("--exact"), meter.progress()}, invocation.has("--plan-only"), job_count(invocation)};
    std::vector<CallResult> found = run_calls(system, scenario.calls, options);
    find_culprits(system, found, options, invocation.warnings);
    return found;
  }();
  add_caveats(system, results, invocation.warnings);
  print(report_run(system, results), format, invocation.warnings, invocation.out);
  return exit_done;
}

}  // namespace

Command run_command() {
  return {"run", "Predict the time of each size, as nccl-tests would print it",
          R"(  sim run scenarios/hgx-h100-all-reduce.yaml
  sim run --topology hgx-h100 --nodes 2 --collective all_reduce -b 8 -e 8G -f 2
  sim run --topology topo.xml --set nccl.env.NCCL_ALGO=Ring --format json
  sim run --topology hgx-a100 --nodes 4 --set topology.network.nics_per_node=2)",
          scenario_flags({{"--exact", "", "Simulate every slice of every call, with no shortcut"},
                          {"--plan-only", "", "Show NCCL's choices, with no simulation and no times"},
                          startup_flag()}),
          run};
}

}  // namespace collsim

#include <ostream>

#include "model/scenario/faults.hpp"
#include "sim/experiment/culprit.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/caveats.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/reduce/record_call.hpp"
#include "tools/cli/one_call.hpp"
#include "tools/cli/page_flag.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/run_report.hpp"
#include "tools/report/startup_report.hpp"
#include "tools/report/step_report.hpp"

namespace collsim::cli {
namespace {

report::Report predict_startup(const System& system, const RunOptions& options, Warnings& warnings) {
  if (options.plan_only) throw InputError({"--plan-only"}, "gives no times, so it cannot estimate start-up");
  const Scenario& scenario = system.scenario();
  const std::vector<CallResult> choices = run_calls(system, scenario.calls, {{}, /*plan_only=*/true});
  return report::report_startup(
      system, estimate_startup(system, scenario.startup.value(), choices, options.exact, warnings));
}

report::Report predict_step(const System& system, const RunOptions& options, Warnings& warnings,
                            TrainingStepTimes& step) {
  step = run_step(system, options, warnings);
  step.culprit = find_culprit_of_step(system, step.time, options, warnings);
  return report::report_step(system, step);
}

report::Report predict_calls(const System& system, const RunOptions& options, Warnings& warnings,
                             std::vector<CallResult>& results) {
  results = run_calls(system, system.scenario().calls, options);
  find_bottlenecks(system, results, options);
  find_culprits(system, results, options, warnings);
  add_caveats(system, results, warnings);
  return report::report_run(system, results);
}

/// To name a culprit among several faults, the job runs again without each.
Forecast forecast_run(const System& system, bool exact) {
  const std::size_t faults = system.scenario().faults ? system.scenario().faults->list.size() : 0;
  const std::size_t runs = 1 + (faults > 1 ? faults : 0) + (faults > 0 && exact ? 1 : 0);
  return forecast_scenario(system, exact).times(static_cast<double>(runs));
}

/// The call to trace, if there is one.
std::optional<Call> read_trace_flags(const Invocation& invocation, const Value& document,
                                     const Scenario& scenario) {
  const bool sized = invocation.has("--trace-size");
  if (!invocation.has("--trace")) {
    if (sized) throw InputError({"--trace-size"}, "needs --trace FILE");
    return std::nullopt;
  }
  if (invocation.has("--plan-only"))
    throw InputError({"--plan-only"}, "simulates nothing, so there is nothing to trace");
  if (scenario.startup) throw InputError({"--trace"}, "shows a call or a workload, and not start-up");
  if (!scenario.workload) return call_in_focus(invocation, document, "--trace-size");
  if (sized)
    throw InputError({"--trace-size"}, "does not apply to a workload, whose trace shows the whole step");
  return std::nullopt;
}

void trace_call(Invocation& invocation, const System& system, const Call& call) {
  const bool exact = invocation.has("--exact");
  const CallResult result = run_call(system, call, system.plan().choose(call), {exact});
  write_trace(invocation, report::trace_of_call(result, record_call(system, result, {}, exact).timeline));
  if (system.scenario().calls.size() > 1 && !invocation.has("--trace-size"))
    invocation.err << "  --trace-size picks another size.\n";
}

ExitStatus run(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const Value document = job_document(invocation);
  const Scenario scenario = read_one_scenario(document, Scope::whole_job, invocation.warnings);
  const std::optional<Call> traced = read_trace_flags(invocation, document, scenario);
  const System system(scenario, fastest_on, invocation.warnings);
  RequestedPage page("run", invocation);
  if (!invocation.has("--plan-only"))
    announce_if_long(invocation, forecast_run(system, invocation.has("--exact")),
                     scenario.workload ? "operations" : "sizes");
  std::vector<CallResult> results;
  TrainingStepTimes step;
  const report::Report report = [&] {
    ProgressMeter meter(invocation.err, scenario.workload ? "operations" : "sizes");
    const RunOptions options{
        {invocation.has("--exact"), meter.progress()}, invocation.has("--plan-only"), job_count(invocation)};
    if (scenario.startup) return predict_startup(system, options, invocation.warnings);
    if (scenario.workload) return predict_step(system, options, invocation.warnings, step);
    return predict_calls(system, options, invocation.warnings, results);
  }();
  report::print(report, format, invocation.warnings, invocation.out);
  if (page) page.add_system(system, results, {{invocation.has("--exact")}, false, job_count(invocation)});
  page.write(report, invocation.warnings);
  if (traced) trace_call(invocation, system, *traced);
  if (scenario.workload && invocation.has("--trace"))
    write_trace(invocation, report::trace_of_step(step, RecordLimits().slices));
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
                          startup_flag(),
                          trace_flag(),
                          {"--trace-size", "SIZE", "The size to trace (default the largest)"},
                          html_flag()}),
          run};
}

}  // namespace collsim::cli

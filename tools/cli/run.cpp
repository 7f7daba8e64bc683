#include <ostream>

#include "tools/cli/output_flags.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/run_rows.hpp"

namespace collsim::cli {
namespace {

/// The call to trace, if there is one.
std::optional<Call> read_trace_flags(const Invocation& invocation, const Experiment& experiment) {
  const Scenario& scenario = experiment.scenario();
  const bool sized = invocation.has("--trace-size");
  if (!invocation.has("--trace")) {
    if (sized) throw InputError({"--trace-size"}, "needs --trace FILE");
    return std::nullopt;
  }
  if (invocation.has("--plan-only"))
    throw InputError({"--plan-only"}, "simulates nothing, so there is nothing to trace");
  if (scenario.startup) throw InputError({"--trace"}, "shows a call or a workload, and not start-up");
  if (!scenario.workload) return experiment.call_at(invocation.value("--trace-size"));
  if (sized)
    throw InputError({"--trace-size"}, "does not apply to a workload, whose trace shows the whole step");
  return std::nullopt;
}

void trace_call(Invocation& invocation, const Experiment& experiment, const Call& call) {
  const TracedCall traced = experiment.trace(call, ProgressMeter(invocation, "sizes").options());
  write_trace(invocation, report::trace_of_call(traced.result, traced.record.timeline));
  if (experiment.scenario().calls.size() > 1 && !invocation.has("--trace-size"))
    invocation.err << "  --trace-size picks another size.\n";
}

Prediction predict_and_print(Invocation& invocation, const Experiment& experiment,
                             report::RunPrinter& printer) {
  ProgressMeter meter(invocation, experiment.scenario().workload ? "operations" : "predictions");
  RunOptions options = meter.options();
  options.ready = [&](const CallResult& result) {
    if (printer.add(result)) meter.skip_report();
  };
  return experiment.predict(options, invocation.warnings);
}

ExitStatus run(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const Experiment experiment = Experiment::as_written(job_document(invocation), invocation.warnings);
  const std::optional<Call> traced = read_trace_flags(invocation, experiment);
  RequestedPage page("run", invocation);
  report::RunPrinter printer(experiment.system(), format, invocation.out);
  const Prediction prediction = predict_and_print(invocation, experiment, printer);
  const report::Report report = report::report_of(experiment, prediction);
  printer.finish(report, invocation.warnings);
  if (page)
    page.add_system(experiment.system(), prediction.results, ProgressMeter(invocation, "charts").options());
  page.write(report, invocation.warnings);
  if (traced) trace_call(invocation, experiment, *traced);
  if (prediction.step && invocation.has("--trace"))
    write_trace(invocation, report::trace_of_step(*prediction.step, RecordLimits().slices));
  return exit_done;
}

}  // namespace

Command run_command() {
  return {"run", "Predict the time of each size, as nccl-tests would print it",
          R"(  sim run scenarios/hgx-h100-all-reduce.yaml
  sim run --topology hgx-h100 --nodes 2 --collective all_reduce -b 8 -e 8G -f 2
  sim run --topology topo.xml --set nccl.env.NCCL_ALGO=Ring --format json
  sim run --topology hgx-a100 --nodes 4 --set topology.network.nics_per_node=2)",
          scenario_flags({exact_flag(),
                          {"--plan-only", "", "Show NCCL's choices, with no simulation and no times"},
                          startup_flag(),
                          trace_flag(),
                          {"--trace-size", "SIZE", "The size to trace (default the largest)"},
                          html_flag()}),
          run};
}

}  // namespace collsim::cli

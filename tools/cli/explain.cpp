#include "tools/cli/output_flags.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/answers.hpp"

namespace collsim::cli {
namespace {

ExitStatus run_explain(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const Value document = scenario_document(invocation);
  const auto explanation = explain(document,
                                   {ProgressMeter(invocation, "simulations so far").options(),
                                    invocation.value("--size"), invocation.has("--trace")},
                                   invocation.warnings);
  report::print(std::visit([](const auto& found) { return report::report_of(found); }, explanation), format,
                invocation.warnings, invocation.out);
  if (!invocation.has("--trace")) return exit_done;
  const auto* of_call = std::get_if<Explanation>(&explanation);
  write_trace(invocation, of_call != nullptr
                              ? report::trace_of_call(of_call->call.pick, of_call->record.timeline)
                              : report::trace_of_step(std::get<StepExplanation>(explanation).step,
                                                      RecordLimits().slices));
  return exit_done;
}

}  // namespace

Command explain_command() {
  return {"explain", "Show where the time of a call or a step goes, and what to change",
          R"(  sim explain scenarios/without-gpudirect.yaml
  sim explain --topology hgx-h100 --nodes 4
  sim explain scenarios/gradient-buckets.yaml
  sim explain --topology hgx-b200 --gpus-per-node 2 --size 64M --trace call.json)",
          scenario_flags({{"--size", "SIZE", "The size to explain in depth (default the largest)"},
                          trace_flag(),
                          exact_flag()}),
          run_explain};
}

}  // namespace collsim::cli

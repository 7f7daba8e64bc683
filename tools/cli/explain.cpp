#include <fmt/core.h>

#include <ostream>

#include "model/base/output_file.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/cli/trace_flag.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/text.hpp"

namespace collsim::cli {
namespace {

ExitStatus run_explain(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const Value document = scenario_document(invocation);
  const Explanation explanation = explain(document,
                                          {ProgressMeter(invocation, "simulations so far").options(),
                                           invocation.value("--size"), invocation.has("--trace")},
                                          invocation.warnings);
  report::print(report::report_of(explanation), format, invocation.warnings, invocation.out);
  if (invocation.has("--trace"))
    write_trace(invocation, report::trace_of_call(explanation.call.pick, explanation.record.timeline));
  return exit_done;
}

}  // namespace

Flag trace_flag() {
  return {"--trace", "FILE", "Write one call's slices and link loads for ui.perfetto.dev"};
}

void write_trace(Invocation& invocation, const report::TraceFile& trace) {
  const std::string path = invocation.all("--trace").back();
  write_file_atomically(invocation.value("--trace"), trace.text);
  invocation.err << fmt::format("Wrote {} for ui.perfetto.dev: {}.\n", report::printable(path), trace.title);
  for (const std::string& note : trace.notes) invocation.err << "  " << note << '\n';
}

Command explain_command() {
  return {"explain", "Show how NCCL runs a call, where its time goes, and what to change",
          R"(  sim explain scenarios/without-gpudirect.yaml
  sim explain --topology hgx-h100 --nodes 4
  sim explain --topology hgx-b200 --gpus-per-node 2 --size 64M --trace call.json)",
          scenario_flags({{"--size", "SIZE", "The size to explain in depth (default the largest)"},
                          trace_flag(),
                          {"--exact", "", "Simulate every slice of every call, with no shortcut"}}),
          run_explain};
}

}  // namespace collsim::cli

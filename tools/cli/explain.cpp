#include "sim/study/explain/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "model/base/output_file.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/study/trial.hpp"
#include "tools/cli/one_call.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/explain_report.hpp"
#include "tools/report/text.hpp"

namespace collsim::cli {
namespace {

Forecast forecast_explanation(const System& system, const Call& focus, bool exact) {
  constexpr double runs_of_the_focus = 12;  // for its rivals, its record and the changes that are tried
  std::vector<Call> sizes = system.scenario().calls;
  std::erase_if(sizes, [&](const Call& call) { return call.collective != focus.collective; });
  Forecast forecast = forecast_calls(system, sizes, exact);
  return forecast += forecast_calls(system, {&focus, 1}, exact).times(runs_of_the_focus);
}

ExitStatus run_explain(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const Value document = scenario_document(invocation);
  const Scenario scenario = read_one_scenario(document, Scope::whole_job, invocation.warnings);
  if (scenario.workload) {
    document.at("workload")
        .fail(
            "`sim explain` takes one collective. `sim run` shows where this step's time goes, and draws it "
            "with --trace; to explain one of its operations, give its `collective` and `sizes` in place of "
            "the workload");
  }
  if (scenario.startup)
    document.at("startup").fail("`sim explain` takes a collective; `sim run` shows the phases of start-up");
  const Call call = call_in_focus(invocation, document, "--size");
  if (largest_calls(scenario.calls).size() > 1)
    invocation.warnings.add(
        fmt::format("this explains {}; --collective picks another", name(call.collective)));

  const System system(scenario, fastest_on, invocation.warnings);
  announce_if_long(invocation, forecast_explanation(system, call, invocation.has("--exact")), "sizes");
  const Explanation explanation = [&] {
    ProgressMeter meter(invocation.err, "simulations so far");
    return explain(
        document, system, call, {{invocation.has("--exact"), meter.progress()}, false, job_count(invocation)},
        invocation.has("--trace") ? RecordLimits() : RecordLimits{.slices = 0}, invocation.warnings);
  }();
  report::print(report::report_explanation(system, explanation), format, invocation.warnings, invocation.out);
  if (invocation.has("--trace"))
    write_trace(invocation, report::trace_of_call(explanation.call.pick, explanation.record.timeline));
  return exit_done;
}

}  // namespace

Call call_in_focus(const Invocation& invocation, Value document, const std::string& flag) {
  if (invocation.has(flag)) document.put("sizes", invocation.value(flag));
  Warnings given_before;
  return largest_calls(read_scenario(document, given_before, Scope::whole_job).calls).front();
}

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

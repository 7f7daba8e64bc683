#include <algorithm>

#include "tools/cli/output_flags.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/answers.hpp"

namespace collsim::cli {
namespace {

std::vector<Flag> check_flags() {
  // Every row of a log gives its own size, type, op and root.
  constexpr std::array<std::string_view, 10> unused{
      "SCENARIO",   "--minbytes", "--maxbytes", "--stepfactor",   "--stepbytes",
      "--datatype", "--op",       "--root",     "--warmup_iters", "--check"};
  std::vector<Flag> all = scenario_flags(
      {{"LOG", "FILE...", "Output of nccl-tests or a job's traces, or folders of them; - is standard input",
        true},
       {"--scenario", "FILE", "The cluster that it ran on; flags override it"},
       {"--verdict-only", "", "Do not look for the cause of a slow run"},
       {"--detail", "",
        "Also print each run of a fleet or rank of a trace, and all that the summary cuts short"},
       launcher_flag(),
       html_flag()});
  std::erase_if(all, [&](const Flag& flag) { return std::ranges::count(unused, flag.key()) > 0; });
  return all;
}

/// The page draws the machine of each run that has a verdict, but a trace's run may have no scenario of its
/// own.
std::vector<check::CheckedRun> runs_to_draw(const check::Findings& findings) {
  std::vector<check::CheckedRun> runs = findings.runs;
  for (check::CheckedRun& run : runs) {
    if (run.scenario.is_null()) run.verdict = check::Verdict::unknown;
  }
  return runs;
}

ExitStatus run_check(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  RequestedPage page("check", invocation);
  if (!invocation.has("LOG"))
    throw InputError(
        "give the output of nccl-tests, as in `sim check run.log`, - for standard input, or a folder of "
        "traces");
  const Value scenario = partial_scenario(invocation, "--scenario");
  const report::Launcher launcher = launcher_of(invocation);
  const check::Findings findings = check::check_logs(
      invocation.list("LOG", invocation.at()), scenario,
      {ProgressMeter(invocation, "sizes and suspects").options(), invocation.has("--verdict-only")},
      invocation.warnings);
  const report::Report report = report::report_of(findings, launcher, invocation.has("--detail"));
  report::print(report, format, invocation.warnings, invocation.out);
  if (page) page.add_check(runs_to_draw(findings), ProgressMeter(invocation, "charts").options());
  page.write(report, invocation.warnings);
  if (findings.count(check::Verdict::slow) + findings.count(check::Verdict::failed) > 0 ||
      !findings.suspects.empty())
    return exit_unhealthy;
  return findings.count(check::Verdict::unknown) > 0 ? exit_unknown : exit_done;
}

}  // namespace

Command check_command() {
  return {"check", "Say whether nccl-tests or a job's traces are normal, and if not, where and why",
          R"(  sim check run.log
  sim check run.log --set topology.network.speed=200Gb/s
  sim check logs/ --scenario cluster.yaml --html fleet.html
  sim check traces/ --topology hgx-h100
  mpirun all_reduce_perf -b 8 -e 8G -f 2 | sim check - --scenario cluster.yaml

Exit status 3 means that a run is slow or failed, or a rank is late; 4, that some cannot be judged.)",
          check_flags(), run_check};
}

}  // namespace collsim::cli

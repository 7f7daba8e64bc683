#include "validate/check/check.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sim/reduce/pipeline/fit_memo.hpp"
#include "validate/check/fleet/follow_up.hpp"
#include "validate/check/fleet/suspect_parts.hpp"
#include "validate/check/fleet/untested.hpp"
#include "validate/check/fleet/witnesses.hpp"
#include "validate/check/log_files.hpp"
#include "validate/check/run_check.hpp"
#include "validate/check/trace/check_traces.hpp"

namespace collsim::check {
namespace {

/// Like runs are a far sharper measure than the model, so one that they blame is slow whatever its range.
void add_standings(const Fleet& fleet, const std::vector<Blame>& blames, Findings& findings) {
  for (const Test& test : fleet.tests) findings.tests.push_back(test.summary);
  for (std::size_t i = 0; i < fleet.runs.size(); ++i) {
    const Observation& observation = fleet.observations[i];
    findings.standings.push_back({observation.test, fleet.logs[i].device, fleet.hosts_of(i),
                                  observation.lag ? std::optional(std::exp(*observation.lag)) : std::nullopt,
                                  observation.is_bad()});
  }
  for (const Blame& blame : blames) {
    for (const std::size_t i : blame.runs) {
      CheckedRun& run = findings.runs[i];
      const Standing& standing = findings.standings[i];
      if (!standing.lag || run.verdict == Verdict::slow) continue;
      const TestSummary& test = findings.tests[standing.test];
      run.verdict = Verdict::slow;
      run.summary = fmt::format("it takes {:.2f} times as long as the usual one of {} like runs{}",
                                *standing.lag, test.runs - test.failed,
                                fleet.observations[i].at_small_sizes ? ", at small sizes" : "");
    }
  }
}

}  // namespace

Findings check_logs(const Value& paths, const Value& scenario, const CheckOptions& options,
                    Warnings& warnings) {
  if (are_traces(paths)) return check_traces(paths, scenario, options, warnings);
  return check_runs(read_logs(paths, options.jobs, warnings), scenario, options, warnings);
}

Findings check_runs(const std::vector<logs::TestRun>& runs, const Value& scenario,
                    const CheckOptions& options, Warnings& warnings) {
  FitMemo fits;
  const CheckOptions sharing = with_memo(options, fits);
  Roster roster(runs);
  HealthyRuns healthy(runs, scenario, roster, warnings);
  if (options.announce) options.announce(healthy.forecast(), "rows in the log");
  healthy.predict(sharing, warnings);

  Findings findings{.hosts = roster.names()};
  for (std::size_t i = 0; i < runs.size(); ++i) findings.runs.push_back(check_run(runs[i], healthy.of(i)));
  if (roster.is_placed_by_order())
    findings.assumptions.push_back(
        {"the hosts are the fabric's nodes in the order of their names", "--fabric"});

  const Fleet fleet(runs, findings.runs, healthy, roster);
  const std::vector<Blame> blames = assign_blame(fleet);
  findings.gpus_of_node = fleet.gpus_of_node;
  findings.suspects = describe_suspects(fleet, blames);
  findings.next_tests = plan_follow_up(fleet, blames, find_slow_tests(fleet, blames));
  add_untested(fleet, scenario, findings);
  if (!options.verdict_only) find_causes(fleet, findings, sharing);
  add_standings(fleet, blames, findings);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (const HealthyRun* expected = healthy.of(i)) note_clues(expected->expectation, findings.runs[i]);
  }
  return findings;
}

}  // namespace collsim::check

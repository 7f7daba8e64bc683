#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validate/check/accept/test_order.hpp"
#include "validate/check/result.hpp"
#include "validate/check/trace/trace_findings.hpp"

namespace collsim::check {

enum class PartKind { host, nic, network_switch, link, rank, cluster };
inline constexpr std::array<std::string_view, 6> part_kind_names{"host", "nic",  "switch",
                                                                 "link", "rank", "cluster"};
constexpr std::string_view name(PartKind kind) { return part_kind_names[static_cast<std::size_t>(kind)]; }

/// A part of the cluster that the runs blame.
struct SuspectPart {
  PartKind kind;
  std::string name;
  std::string evidence;
  std::vector<std::string> hosts;   // that it is part of
  std::vector<std::string> rivals;  // the parts that would explain the same runs as well
  std::vector<std::size_t> runs;    // that it explains
  std::vector<Cause> causes;
  /// If it is the hardware as a whole: measured over predicted time, in its worst test.
  std::optional<double> shortfall;
};

struct NextTest {
  std::vector<std::string> hosts;  // in the order of their ranks
  TestOrder order;
  std::string reason;
  bool needs_order = false;  // Its ring must follow that order.
  int nodes = 0;             // in place of `hosts`, which a trace does not name
};

/// Runs of one collective, shape and settings, on whichever hosts.
struct TestSummary {
  std::string name;
  int runs = 0;
  int failed = 0;
  int lagging = 0;  // behind the others
  /// Of the run in the middle of those that do not lag; none if all failed.
  std::optional<std::size_t> typical;
  double noise = 0;  // one standard deviation of their times, as a share
};

/// What a run is among the others.
struct Standing {
  std::size_t test = 0;
  int device = 0;             // of a run on one GPU of each host
  std::vector<int> hosts;     // in `Findings::hosts`
  std::optional<double> lag;  // its time over that of like runs, if it has a time and there are any
  bool is_bad = false;        // it failed, or it lags by more than noise
};

/// All that `sim check` makes of some logs or traces.
struct Findings {
  std::vector<CheckedRun> runs;
  std::vector<Standing> standings;  // by run
  std::vector<std::string> hosts;
  int gpus_of_node = 1;
  std::vector<TestSummary> tests;
  std::vector<SuspectPart> suspects;  // likeliest first
  std::vector<std::string> untested;
  std::vector<NextTest> next_tests;
  std::vector<logs::Assumption> assumptions;  // beside those of each run
  std::optional<TraceFindings> trace;         // if the files are a job's traces

  int count(Verdict verdict) const {
    return static_cast<int>(std::ranges::count(runs, verdict, &CheckedRun::verdict));
  }
  /// Whether these are the runs of many jobs, and not a few of one.
  bool is_fleet() const {
    constexpr std::size_t few = 12;
    const auto is_elsewhere = [&](const Standing& run) {
      return !run.hosts.empty() && run.hosts.size() < hosts.size();
    };
    if (trace) return false;
    return runs.size() > few || (hosts.size() > 2 && std::ranges::any_of(standings, is_elsewhere));
  }
};

}  // namespace collsim::check

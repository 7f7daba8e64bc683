#pragma once

#include <map>
#include <vector>

#include "validate/check/fleet/exposure.hpp"
#include "validate/check/fleet/findings.hpp"

namespace collsim::check {

/// A run, as evidence on the parts that it used.
struct Observation {
  std::size_t test = 0;
  Exposure exposure;
  std::optional<double> lag;  // log(its time / that of like runs)
  /// log(how likely this outcome is if a part is faulty / how likely if none is).
  double weight = 0;
  bool at_small_sizes = false;  // It lags only there.

  bool is_bad() const { return weight > 5; }
};

/// Runs that should take the same time, relative to their predictions.
struct Test {
  std::vector<std::size_t> runs;
  TestSummary summary;
};

/// The runs of one cluster, each set beside its peers. All that it refers to must outlive it.
struct Fleet {
  Fleet(const std::vector<logs::TestRun>& of_logs, const std::vector<CheckedRun>& checked,
        const HealthyRuns& expected, const Roster& hosts);

  const std::vector<HostId>& hosts_of(std::size_t run) const { return roster.hosts_of(run); }
  /// Whether it had one host to itself, and not just one that is known.
  bool ran_alone(std::size_t run) const {
    return hosts_of(run).size() == 1 && observations[run].exposure.rails.empty();
  }

  const std::vector<logs::TestRun>& logs;
  const std::vector<CheckedRun>& runs;
  const HealthyRuns& healthy;
  const Roster& roster;
  std::vector<Observation> observations;  // by run
  std::vector<Test> tests;
  int gpus_of_node = 1;
  int rails_of_node = 0;
  /// Those that runs on one GPU have tested alone, with their rails.
  std::map<std::string, std::vector<int>> nics;
};

/// How to run a test again.
TestOrder order_of(const Fleet& fleet, std::size_t run);

}  // namespace collsim::check

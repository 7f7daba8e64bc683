#pragma once

#include <optional>
#include <vector>

#include "model/scenario/workload/workload.hpp"
#include "sim/reduce/run.hpp"

namespace collsim::inline step {

struct Interval {
  Time start;
  Time end;

  Time length() const { return end - start; }
};

/// What became of all the runs of one operation.
struct OperationTimes {
  std::optional<CallResult> alone;  // of a collective: on all of its group at once, with no other traffic
  std::shared_ptr<const Subset> communicator;  // the first of its group, once it is timed
  int runs = 0;
  Time total;
  Time longest;
  /// Its part of the step's exposed time. Collectives that run together have equal parts.
  Time exposed;
};

struct TrainingStepTimes {
  std::shared_ptr<const Workload> workload;
  bool timed = false;  // otherwise only NCCL's choices are known
  Time time;
  Time without_sharing;  // if every collective took as long as it does alone
  // While any of that kind runs.
  Time compute;
  Time communication;
  Time exposed;  // communication with no computation beside it

  std::vector<OperationTimes> operations;
  std::vector<Interval> tasks;
  std::optional<SeedSpread> seeds;  // if there are several; the rest is of the median
  int seed = 0;
  std::optional<Culprit> culprit;
  std::optional<TimeRange> range;
  Stats stats;
};

/// Runs the scenario's workload once. An operation starts on all its ranks when what it waits for has ended
/// on all of theirs.
TrainingStepTimes run_step(const System& system, const RunOptions& options, Warnings& warnings);
/// Its time alone, for less work.
Time time_of_step(const System& system, const RunOptions& options);

}  // namespace collsim::inline step

#pragma once

#include <optional>
#include <vector>

#include "sim/reduce/run.hpp"
#include "sim/step/task_times.hpp"

namespace collsim::inline step {

/// What became of all the runs of one operation.
struct OperationTimes {
  std::optional<CallResult> alone;  // of a call: on all of its group at once, with no other traffic
  std::shared_ptr<const Subset> communicator;  // the first of its group, once it is timed
  int runs = 0;                                // on the rank that has most, in all of the workload's steps
  // Of one run, without any wait for other ranks.
  Time by_itself;
  Time mean;
  Time longest;
};

struct TrainingStepTimes : StepShares {
  std::shared_ptr<const Workload> workload;
  bool timed = false;       // otherwise only NCCL's choices are known
  Time without_sharing;     // if calls did not slow each other
  Time slowing_of_compute;  // by the channels beside it, on a rank

  std::vector<OperationTimes> runs;  // by operation
  std::vector<TaskTimes> tasks;
  std::optional<SeedSpread> seeds;  // if there are several; the rest is of the median
  int seed = 0;
  std::optional<Culprit> culprit;
  std::optional<TimeRange> range;
  Stats stats;
};

/// Runs the scenario's workload, each rank on its own timeline.
TrainingStepTimes run_step(const System& system, const RunOptions& options, Warnings& warnings);
/// Its time alone, for less work. With little `options.effort`, calls that meet on a link are timed by fair
/// shares of it.
Time time_of_step(const System& system, const RunOptions& options);

}  // namespace collsim::inline step

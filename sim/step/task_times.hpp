#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/scenario/workload/workload.hpp"

namespace collsim::inline step {

struct TaskTimes {
  Time start;
  /// A call's kernel spins until then, when its last rank is there. For any other task it is the start.
  Time working;
  Time end;
  /// The task that `working` waited for last: a dependency, or that of the rank that came last.
  std::optional<int> held_by;
};

/// Where a rank's step goes. Without `communication`, the parts add up to it.
struct TimeShares {
  Time compute;
  Time communication;  // while any call moves data, hidden or not
  Time exposed;        // that, with no compute beside it
  Time waiting;        // a call's kernel spins, and nothing else runs
  Time idle;           // no kernel runs

  TimeShares scaled(double factor) const;
  TimeShares& operator+=(const TimeShares& other);
};

/// What one operation has of that, and of the chain of tasks that sets the step's time.
struct OperationShares {
  Time exposed;  // calls that run together have equal parts
  Time waiting;
  Time critical;
};

/// Of the mean step.
struct StepShares {
  Time time;
  TimeShares mean;  // over the ranks that make calls
  std::vector<TimeShares> timelines;
  std::vector<OperationShares> operations;
  Time critical_on_host;    // the rest of that chain: the host's time, and gaps between kernels
  int pacing_timeline = 0;  // that has most of that chain
};

/// The mean over the workload's steps.
Time step_time(const Workload& workload, std::span<const TaskTimes> tasks);
StepShares share_out(const Workload& workload, std::span<const TaskTimes> tasks);

/// Of a workload that has a recording. A call is taken to work for its least time over the ranks.
std::vector<TaskTimes> recorded_times(const Workload& workload);

}  // namespace collsim::inline step

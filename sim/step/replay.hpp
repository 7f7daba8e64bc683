#pragma once

#include <span>
#include <vector>

#include "sim/step/calls_in_flight.hpp"
#include "sim/step/task_times.hpp"

namespace collsim::inline step {

/// Runs every timeline of the system's workload. A task starts when what it waits for has ended. A call's
/// kernel then holds its SMs, and moves data once all its ranks are there. `alone` has a timing for each
/// call. Throws CannotRun if ranks wait for each other for ever.
std::vector<TaskTimes> replay(const System& system, std::span<const GroupCall> calls,
                              std::span<const Timing> alone, CallsInFlight links, Progress* progress);

}  // namespace collsim::inline step

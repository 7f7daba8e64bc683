#pragma once

#include <atomic>
#include <stdexcept>

#include "model/schedule/schedule.hpp"
#include "sim/system.hpp"
#include "sim/timing.hpp"

namespace collsim {

/// Counters that another thread may watch during a long run.
struct Progress {
  std::atomic<std::int64_t> events = 0;
  std::atomic<int> done = 0;
  std::atomic<int> total = 0;
};

struct SimulationOptions {
  bool exact = false;  // no shortcuts
  Progress* progress = nullptr;
};

/// No event is left, yet work is. The message says who waits for whom.
class Stall : public std::runtime_error {
  using runtime_error::runtime_error;
};

/// Runs back-to-back calls of a schedule, every slice of each.
Timing simulate(const System& system, const Schedule& schedule, const SimulationOptions& options);

}  // namespace collsim

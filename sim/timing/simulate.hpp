#pragma once

#include <atomic>
#include <stdexcept>

#include "model/schedule/schedule.hpp"
#include "sim/timing/system.hpp"
#include "sim/timing/timing.hpp"

namespace collsim::inline timing {

struct RecordLimits;

/// Counters that the threads of a long run share, and that another may watch.
struct Progress {
  std::atomic<std::int64_t> events = 0;
  std::atomic<int> done = 0;
  std::atomic<int> total = 0;
  std::atomic<std::int64_t> lanes = 0;  // being simulated now, at about 1 kB each
};

struct SimulationOptions {
  bool exact = false;  // no shortcuts
  Progress* progress = nullptr;
  const RecordLimits* record = nullptr;  // for record_call
  bool lone_call = false;  // the first call on the slowest rank, in place of the mean of the loop
};

/// No event is left, yet work is. The message says who waits for whom.
class Stall : public std::runtime_error {
  using runtime_error::runtime_error;
};

/// Counts the lanes of the schedules of one simulation before they are made.
class LaneBudget {
 public:
  explicit LaneBudget(const System& system) : system_(system) {}

  /// Throws InputError once they would not fit in memory.
  void spend(const Layout& layout, const Call& call, const Choice& choice, const Folding& folding);

 private:
  const System& system_;
  std::int64_t lanes_ = 0;
};

/// Runs back-to-back calls of a schedule, every slice of each. The system's other communicators run the same
/// call with the same choice beside it. In a workload, the time is that of one call on the slowest rank.
Timing simulate(const System& system, const Schedule& schedule, const SimulationOptions& options);
/// The same where each of the system's communicators makes its own choice.
Timing simulate_own_choices(const System& system, const Call& call, const SimulationOptions& options);

}  // namespace collsim::inline timing

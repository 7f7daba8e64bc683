#pragma once

#include <atomic>
#include <shared_mutex>
#include <span>
#include <stdexcept>
#include <stop_token>

#include "model/schedule/schedule.hpp"
#include "sim/timing/folding.hpp"
#include "sim/timing/system.hpp"
#include "sim/timing/timing.hpp"

namespace collsim::inline reduce {
class FitMemo;
}  // namespace collsim::inline reduce

namespace collsim::inline timing {

struct RecordLimits;

/// Ends the work of a run whose `Progress` was cancelled.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : runtime_error("cancelled") {}
};

/// What the threads of one run share. Any other thread may watch it and cancel it.
struct Progress {
  void cancel() const { stop.request_stop(); }
  void throw_if_cancelled() const {
    if (stop.stop_requested()) throw Cancelled();
  }

  std::stop_source stop;  // a copy is cancelled with it
  std::atomic<std::int64_t> events = 0;
  std::atomic<int> done = 0;
  std::atomic<int> total = 0;
  std::atomic<std::int64_t> lanes = 0;  // being simulated now, at about 1 kB each
  std::shared_mutex memory;             // held alone by a simulation that ran out of memory beside others
};

struct SimulationOptions {
  bool exact = false;  // no shortcuts
  Progress* progress = nullptr;
  const RecordLimits* record = nullptr;  // for record_call
  bool lone_call = false;  // the first call on the slowest rank, in place of the mean of the loop
  /// The steps that a prediction may simulate before it takes a reduction that only comes close.
  double effort = 200'000;
  /// The recurrence is fitted to no sample, which leaves it some percent off. It is for screening candidates,
  /// and no such time is shown.
  bool rough = false;
  FitMemo* fits = nullptr;  // saves work, and changes no result
  bool spread = false;      // ECMP's best and worst draws are wanted beside the typical one

  std::stop_token stop() const {
    return progress != nullptr ? progress->stop.get_token() : std::stop_token();
  }
};

/// No event is left, yet work is. The message says who waits for whom.
class Stall : public std::runtime_error {
  using runtime_error::runtime_error;
};

/// The most lanes that fit in memory at once.
std::int64_t lane_limit();
/// Why it is that low, to follow the number in a message. Empty if more memory would not raise it.
std::string describe_lane_limit();

/// Runs back-to-back calls, every slice of each, of a schedule for each of the system's communicators. In a
/// workload, the time is that of one call on the slowest rank.
Timing simulate(const System& system, std::span<const Schedule* const> schedules, const Folding& folding,
                const SimulationOptions& options);

}  // namespace collsim::inline timing

#pragma once

#include <deque>
#include <string>
#include <vector>

#include "sim/timing/gpu/kernel.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline timing {

/// One communicator's kernels for one schedule, wired into hardware that others may share.
class CallRun {
 public:
  CallRun(Hardware& hardware, const System& system, const Schedule& schedule, const Folding& folding);

  /// The host's time to launch one call, for each simulated rank.
  const std::vector<Time>& launch_costs() const { return launch_costs_; }
  /// Has each idle kernel ask for its next call.
  void start(Launcher& launcher);
  const std::deque<LaneProcess>& lanes() const { return lanes_; }
  std::deque<LaneProcess>& lanes() { return lanes_; }
  /// Of the busiest SM, until `end`.
  double sm_utilisation(Time end) const;

 private:
  Wiring wiring_;
  std::vector<Time> launch_costs_;
  std::deque<Kernel> kernels_;
  std::deque<LaneProcess> lanes_;
};

/// The host's time to launch one call on each selected rank: more for each channel, for each send and
/// receive, and for each proxy operation.
std::vector<Time> count_launch_costs(Wiring& wiring, double channel_weight = 1);

std::int64_t count_transfers(const std::deque<CallRun>& runs);
/// Who waits for whom.
std::string describe_stall(const EventLoop& loop, const std::deque<CallRun>& runs);

/// To follow each step of the loop.
inline void count_event(const EventLoop& loop, Progress* progress) {
  constexpr std::int64_t report_every = 1 << 18;
  if (progress == nullptr) return;
  progress->throw_if_cancelled();
  if (loop.events() % report_every == 0) progress->events += report_every;
}

}  // namespace collsim::inline timing

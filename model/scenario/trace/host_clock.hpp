#pragma once

#include <vector>

#include "model/scenario/trace/launches.hpp"

namespace collsim::inline scenario {

/// The host's own time. It stands still while the profiler holds the host up, and while CUDA does because
/// its queue of launches is full.
class HostClock {
 public:
  HostClock(const ProfileEvents& events, const Launches& launches);

  /// Between two instants of the trace.
  Time elapsed(Time from, Time to) const { return to - from - (stalled_by(to) - stalled_by(from)); }

 private:
  struct Stall {
    Interval time;
    Time before;  // the sum of those
  };

  Time stalled_by(Time instant) const;

  std::vector<Stall> stalls_;
};

}  // namespace collsim::inline scenario

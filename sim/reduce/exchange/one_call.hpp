#pragma once

#include <vector>

#include "sim/timing/gpu/launcher.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// Starts one call on all of a communicator's ranks at once.
class OneCall final : public Launcher {
 public:
  explicit OneCall(std::size_t ranks) : ranks_(ranks) {}

  std::optional<Stamp> launched(int /*rank*/, int call) const override {
    return call == 0 ? std::optional(Stamp()) : std::nullopt;
  }
  void call_ended(int /*rank*/, int /*call*/, const Stamp& stamp) override {
    last_.wait_for(stamp);
    sum_us_ += stamp.at().us();
    ++ended_;
  }

  bool has_ended() const { return ended_ == ranks_; }
  const Stamp& last() const { return last_; }
  Time mean() const { return Time::from_us(sum_us_ / static_cast<double>(ranks_)); }

 private:
  std::size_t ranks_;
  std::size_t ended_ = 0;
  double sum_us_ = 0;
  Stamp last_;
};

/// What a loop of calls follows from, where every rank needs every other and so calls hardly overlap.
struct LoneKernel {
  /// Its `time` is the end of the average communicator's last rank, or in a workload of the last of all.
  Timing timing;
  Time lead;    // by which the ranks that the loop reports on end sooner
  Time launch;  // the longest that a host thread takes for a call
};

/// Each call starts once it is launched and the one before has ended.
Timing in_a_loop(const LoneKernel& kernel, const System& system, const SimulationOptions& options);

/// The same work in a longer or shorter time.
Timing stretched(Timing timing, Time time);

}  // namespace collsim::inline reduce

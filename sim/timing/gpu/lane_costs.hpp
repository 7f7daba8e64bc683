#pragma once

#include <algorithm>

#include "model/hardware/job.hpp"
#include "model/scenario/cost/profile.hpp"
#include "model/schedule/schedule.hpp"

namespace collsim::inline timing {

/// A lane of LL128 passes its barriers and takes its credits before it polls for data (device/prims_ll128.h).
/// In a ring each step waits for the one before. In a tree the lane is already polling when the data comes.
inline bool polls_ahead(const Choice& choice) {
  return choice.algorithm == Algorithm::tree && choice.protocol == Protocol::ll128;
}

/// What the steps of one lane cost its GPU.
class LaneCosts {
 public:
  LaneCosts(const Schedule& schedule, const Lane& lane, const GpuCosts& gpu, Executor executor);

  /// A lane's threads attend to the flags of all its connections at once.
  void include_flags(Time far_flags) { far_flags_ = std::max(far_flags_, far_flags); }

  /// What a step takes besides its bytes.
  Time overhead(Bytes size) const { return size > Bytes() ? slice_ + far_flags_ : empty_slice_; }
  /// What a lane does after one step's bytes have left and before it can take the next one's.
  Time between_steps() const { return between_steps_; }
  /// What LL or LL128 takes to pass on the first or the last bytes of a step that moves at `pace`.
  Time turn(Bytes size, Pace pace) const {
    return overhead(size) + std::max(std::min(size, granule_) * pace, least_turn_);
  }
  /// How much longer a step takes than a plain copy.
  double effort(const Step& step) const {
    const int loads = step.receives.count + count(step.reads);
    const bool landed =
        receives_in_place_ && step.receives.count > 0 && step.reads == no_buffer && count(step.writes) == 1;
    // A partial sum is nowhere yet, so it is stored for a NIC too.
    const bool lies_ready = sends_in_place_ && (step.receives.count == 0 || step.writes == output);
    const int stores = (lies_ready ? 0 : step.sends.count) + (landed ? 0 : count(step.writes));
    if (stores == 0 && (landed || lies_ready)) return 0;
    return least_effort_ + gpu_.extra_load * (loads - 1) + gpu_.extra_store * (stores - 1);
  }
  /// Of a plain copy by the lane's warps, and by the whole SM.
  Pace pace() const { return pace_; }
  Pace sm_pace() const { return sm_pace_; }
  /// What LL and LL128 pass on at a time. Zero for Simple, whose slices move whole.
  Bytes granule() const { return granule_; }

 private:
  const GpuCosts& gpu_;
  bool receives_in_place_;
  bool sends_in_place_;
  Time empty_slice_;
  Time slice_;
  Time far_flags_;
  Time between_steps_;
  Time least_turn_;
  double least_effort_ = 1;
  Pace pace_;
  Pace sm_pace_;
  Bytes granule_;
};

}  // namespace collsim::inline timing

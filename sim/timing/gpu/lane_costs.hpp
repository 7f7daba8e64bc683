#pragma once

#include <algorithm>

#include "model/hardware/job.hpp"
#include "model/scenario/cost/profile.hpp"
#include "model/schedule/schedule.hpp"

namespace collsim::inline timing {

/// What the steps of one lane cost its GPU.
class LaneCosts {
 public:
  LaneCosts(const Schedule& schedule, const Lane& lane, const GpuCosts& gpu, Executor executor);

  /// A lane's threads attend to the flags of all its connections at once.
  void include_flags(Time far_flags) { far_flags_ = std::max(far_flags_, far_flags); }

  /// What a step takes besides its bytes.
  Time overhead(Bytes size) const { return size > Bytes() ? slice_ + far_flags_ : empty_slice_; }
  /// How much longer a step takes than a plain copy.
  double effort(const Step& step) const {
    const int loads = step.receives.count + count(step.reads);
    // What a peer has stored in a registered output is in its place already.
    const bool landed =
        lands_in_output_ && step.receives.count > 0 && step.reads == no_buffer && step.writes == output;
    const int stores = step.sends.count + (landed ? 0 : count(step.writes));
    if (stores == 0 && landed) return 0;
    return least_effort_ + gpu_.extra_load * (loads - 1) + gpu_.extra_store * (stores - 1);
  }
  /// Of a plain copy by the lane's warps, and by the whole SM.
  Pace pace() const { return pace_; }
  Pace sm_pace() const { return sm_pace_; }
  /// What LL and LL128 pass on at a time. Zero for Simple, whose slices move whole.
  Bytes granule() const { return granule_; }

 private:
  const GpuCosts& gpu_;
  bool lands_in_output_;
  Time empty_slice_;
  Time slice_;
  Time far_flags_;
  double least_effort_ = 1;
  Pace pace_;
  Pace sm_pace_;
  Bytes granule_;
};

}  // namespace collsim::inline timing

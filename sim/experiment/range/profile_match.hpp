#pragma once

#include "model/scenario/cost/regime.hpp"
#include "sim/timing/call_result.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline experiment {

/// Of a result that has its bottleneck.
Regime regime_of(const System& system, const CallResult& result);

/// What a profile has measured that is most like a call.
struct ProfileMatch {
  const MeasuredRegime* measured = nullptr;
  double weight = 0;  // of its error against the built-in one: 1 for the job that was measured
};

/// Empty if the scenario has no profile, or if none of its runs says anything about the call.
ProfileMatch match_profile(const System& system, const CallResult& result);

}  // namespace collsim::inline experiment

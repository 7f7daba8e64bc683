#pragma once

#include <span>

#include "validate/check/fleet/findings.hpp"
#include "validate/check/trace/gpu_use.hpp"

namespace collsim::check {

/// Adds the ranks that keep the others waiting to the suspects, and says what the files cannot show of that.
/// Returns each recorded rank's times, if they are of a profile with collectives among several.
std::vector<RankTimes> find_stragglers(const Workload& workload, std::span<const GpuUse> use,
                                       Findings& findings);

}  // namespace collsim::check

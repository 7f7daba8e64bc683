#pragma once

#include "sim/timing/call_result.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline experiment {

/// Whether the counts that the kernels exchange, which are not modelled, may take much of the time.
bool counts_may_matter(const ExpertLayer& layer);

/// Says where a dispatch or a combine goes beyond what DeepEP builds, and which settings do not reach it.
void add_moe_caveats(const System& system, const CallResult& result, Warnings& warnings);

}  // namespace collsim::inline experiment

// A recorded computation was slowed by what ran beside it, and a replay puts other things there.

#pragma once

#include "model/scenario/cost/profile.hpp"
#include "model/scenario/workload/workload.hpp"

namespace collsim::inline scenario {

/// Turns each recorded compute time into that with no call beside it.
void take_out_channels(Workload& workload, const CostProfile& costs);

/// Where the ranks each have a part of one GPU's SMs, as under MPS, they take memory bandwidth from each
/// other in proportion. This moves compute times from the recorded number of ranks to another.
void share_one_gpu(Workload& workload, int recorded_ranks, int ranks, const OverlapCosts& costs);

}  // namespace collsim::inline scenario

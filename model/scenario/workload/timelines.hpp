#pragma once

#include "model/hardware/job.hpp"
#include "model/scenario/workload/written.hpp"

namespace collsim::inline scenario {

/// Gives a timeline to each set of ranks that do the same, and joins their calls. Throws InputError for
/// dependencies that make a cycle, and for a call that some of its ranks never make.
Workload deal_to_ranks(const WrittenStep& step, std::span<const LateStart> late_starts);

}  // namespace collsim::inline scenario

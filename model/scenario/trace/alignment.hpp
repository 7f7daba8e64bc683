#pragma once

#include "model/scenario/trace/communicators.hpp"

namespace collsim::inline scenario {

/// What to add to each rank's times to put them on one clock, on which the last rank to begin does so at 0.
/// Hosts have clocks of their own, but a call ends on all its ranks at nearly the same moment.
std::vector<Time> align_clocks(const Recording& recording,
                               const std::vector<RecordedCommunicator>& communicators);

}  // namespace collsim::inline scenario

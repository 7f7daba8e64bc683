#pragma once

#include "sim/reduce/experts/crossings.hpp"
#include "sim/timing/hardware.hpp"

namespace collsim::inline reduce {

/// Books a communicator's tokens on the links of its machines: NVLink, and the ways to and from the cables.
/// The hardware must be turned to it.
void book_on_machines(Hardware& hardware, const TokenTraffic& traffic, Collective direction);

/// By rank, the ranks whose tokens it hands out in its node: itself, and those that it forwards for.
std::vector<int> count_sources_served(const ExpertRouting& routing);

}  // namespace collsim::inline reduce

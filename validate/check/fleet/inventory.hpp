#pragma once

#include "validate/check/fleet/fleet.hpp"

namespace collsim::check {

/// The parts that need no time to show them faulty: NICs that NCCL's own lines show to be missing or slower
/// on a few hosts than on the rest, and links that a dump of the fabric shows to be down or slow.
std::vector<SuspectPart> find_listed_faults(const Fleet& fleet);

}  // namespace collsim::check

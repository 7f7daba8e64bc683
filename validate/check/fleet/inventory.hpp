#pragma once

#include "validate/check/fleet/fleet.hpp"

namespace collsim::check {

/// The NICs that NCCL's own lines show to be missing or slower on a few hosts than on the rest.
std::vector<SuspectPart> find_odd_nics(const Fleet& fleet);

}  // namespace collsim::check

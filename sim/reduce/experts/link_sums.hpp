// DeepEP sends to all peers at once, so the link that has most to carry sets the pace. That needs only sums.

#pragma once

#include "sim/reduce/reduction.hpp"

namespace collsim::inline reduce {

/// For a call whose reduction has `link_sums`.
Timing predict_by_link_sums(const ReducedCall& call, const SimulationOptions& options);

}  // namespace collsim::inline reduce

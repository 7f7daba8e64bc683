#pragma once

#include <vector>

#include "sim/reduce/bottleneck/bottleneck.hpp"

namespace collsim::inline reduce {

/// The kind of part whose `Speedup` saves a timed call most, followed by any without which it saves little.
std::vector<Limit> find_relief(const System& system, const CallResult& result,
                               const SimulationOptions& options, const Predict& predict);

}  // namespace collsim::inline reduce

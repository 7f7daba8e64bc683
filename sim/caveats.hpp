#pragma once

#include "sim/run.hpp"

namespace collsim {

/// Warns where predictions rest on little or no measurement, or on hardware that varies widely.
void add_caveats(const System& system, const std::vector<CallResult>& results, Warnings& warnings);

}  // namespace collsim

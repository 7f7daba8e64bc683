#pragma once

#include <vector>

#include "sim/timing/call_result.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline experiment {

/// Warns where `job.buffers`, `job.graph` or the variables that go with them change nothing.
void add_buffer_caveats(const System& system, const std::vector<CallResult>& results, Warnings& warnings);

}  // namespace collsim::inline experiment

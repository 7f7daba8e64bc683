#pragma once

#include "sim/reduce/run.hpp"

namespace collsim::inline experiment {

/// Warns of settings without effect, of guesses, and of hardware that varies widely. What no measurement
/// backs widens a range instead.
void add_caveats(const System& system, const std::vector<CallResult>& results, Warnings& warnings);

/// Warns of sizes whose buffers would not fit in a GPU. A measured size has fitted, so this stands apart.
void add_memory_caveat(const Scenario& scenario, Warnings& warnings);

}  // namespace collsim::inline experiment

#pragma once

#include "sim/study/explain/explain.hpp"
#include "sim/study/knobs.hpp"

namespace collsim::inline study {

/// What might speed the explained call up, one thing at a time. None has been simulated.
std::vector<Remedy> propose_changes(const Explanation& explanation, const SearchSpace& space);

/// Simulates the document with each proposed change, and fills in `changes` and `not_tried`. `known` has the
/// warnings that the scenario already has.
void try_changes(Explanation& explanation, const RunOptions& options, const Warnings& known);

}  // namespace collsim::inline study

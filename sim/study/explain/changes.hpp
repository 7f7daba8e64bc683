#pragma once

#include "sim/study/explain/explain.hpp"

namespace collsim::inline study {

/// Simulates the document with each proposed change, and fills in `changes` and `not_tried`. `known` has the
/// warnings that the scenario already has.
void try_changes(Explanation& explanation, const RunOptions& options, const Warnings& known);

}  // namespace collsim::inline study

#pragma once

#include "sim/explain/explain.hpp"

namespace collsim {

/// Simulates the document with each proposed change, and keeps the best of each topic. Those that it cannot
/// take are left out. `known` has the warnings that the scenario already has.
std::vector<Remedy> try_changes(const Value& document, const System& system, const Explanation& explanation,
                                const RunOptions& options, const Warnings& known);

}  // namespace collsim

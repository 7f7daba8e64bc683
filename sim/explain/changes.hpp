#pragma once

#include "sim/explain/explain.hpp"
#include "sim/study/trial.hpp"

namespace collsim {

/// The modelled variables that a scenario sets.
Environment environment_of(const Scenario& scenario);

/// Thinks of what might speed the call up, one thing at a time, and simulates the document with each. Those
/// that it cannot take are left out. `known` has the warnings that the scenario already has.
std::vector<Remedy> try_changes(const Value& document, const System& system, const Explanation& explanation,
                                const RunOptions& options, const Warnings& known);

}  // namespace collsim

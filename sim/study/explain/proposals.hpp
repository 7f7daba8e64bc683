#pragma once

#include "sim/study/explain/explain.hpp"
#include "sim/study/knobs.hpp"
#include "sim/study/trial.hpp"

namespace collsim::inline study {

/// The modelled variables that a scenario sets.
Environment environment_of(const Scenario& scenario);

/// What might speed the explained call up, one thing at a time. None has been simulated.
std::vector<Remedy> propose_changes(const Value& document, const System& system,
                                    const Explanation& explanation, const SearchSpace& space);

}  // namespace collsim::inline study

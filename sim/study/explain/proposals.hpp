#pragma once

#include "sim/study/explain/explain.hpp"
#include "sim/study/knobs.hpp"

namespace collsim::inline study {

/// What might speed the explained call up, one thing at a time. None has been simulated.
std::vector<Remedy> propose_changes(const Explanation& explanation, const SearchSpace& space);

}  // namespace collsim::inline study

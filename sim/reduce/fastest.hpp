#pragma once

#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

/// The candidates that are simulated to find a closed tuner's pick. None if there is no pick to find.
std::vector<Candidate> contenders(const Plan& plan, const Call& call);
/// Stands in for a closed tuner: simulates a call's candidates on the system, once, and picks the fastest.
Plan::Judge fastest_on(System system);

}  // namespace collsim::inline reduce

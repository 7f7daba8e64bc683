#pragma once

#include "sim/system.hpp"

namespace collsim {

/// Stands in for a closed tuner: simulates a call's candidates on the system, once, and picks the fastest.
Plan::Judge fastest_on(System system);

}  // namespace collsim

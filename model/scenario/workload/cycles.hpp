#pragma once

#include "model/scenario/workload/workload.hpp"

namespace collsim::inline scenario {

/// Throws InputError, which names a cycle among the tasks' dependencies, if there is one.
void reject_cycles(const Workload& workload);

}  // namespace collsim::inline scenario

#pragma once

#include "sim/reduce/run.hpp"
#include "validate/check/fleet/fleet.hpp"

namespace collsim::check {

/// Seeks the causes of the slow runs. Those that share a suspect share one diagnosis, which it gets too.
void find_causes(const Fleet& fleet, Findings& findings, const RunOptions& options);

}  // namespace collsim::check

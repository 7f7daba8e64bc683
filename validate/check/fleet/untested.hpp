#pragma once

#include "validate/check/fleet/fleet.hpp"

namespace collsim::check {

/// Adds the parts in which no run could have shown a fault, and a test for those of the first host.
void add_untested(const Fleet& fleet, const Value& scenario, Findings& findings);

}  // namespace collsim::check

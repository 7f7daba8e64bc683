#pragma once

#include "validate/check/fleet/blame.hpp"

namespace collsim::check {

/// The runs that would tell each blamed part from its rivals, narrow it down, or confirm it.
std::vector<NextTest> plan_follow_up(const Fleet& fleet, const std::vector<Blame>& blames,
                                     const std::vector<std::size_t>& slow_tests);

}  // namespace collsim::check

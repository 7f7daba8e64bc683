#pragma once

#include "validate/check/fleet/blame.hpp"

namespace collsim::check {

/// The tests whose usual run is slow for the hardware, where no blamed part explains that.
std::vector<std::size_t> find_slow_tests(const Fleet& fleet, const std::vector<Blame>& blames);

/// Puts the blame into words. The cluster as a whole comes first.
std::vector<SuspectPart> describe_suspects(const Fleet& fleet, const std::vector<Blame>& blames);

}  // namespace collsim::check

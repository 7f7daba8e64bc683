#pragma once

#include <vector>

#include "validate/check/theory.hpp"

namespace collsim::check {

/// Gives each slow run these confirmed theories as its causes, in this order, and the notes on them.
void report_causes(const std::vector<Theory>& theories, const Testimonies& runs);

}  // namespace collsim::check

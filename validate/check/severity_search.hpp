#pragma once

#include <optional>

#include "validate/check/theory.hpp"

namespace collsim::check {

/// `base` with the rung that comes nearest to what it leaves unexplained, at the largest size of each run.
/// Empty if no rung comes near.
std::optional<Theory> find_severity(const Theory& base, const GuessLadder& ladder, const Testimonies& runs);

}  // namespace collsim::check

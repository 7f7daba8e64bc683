#pragma once

#include <functional>

#include "sim/timing/timing.hpp"

namespace collsim::inline reduce {

/// Whether trying `first`, twice and four times that is less work than `full`.
constexpr bool worth_extrapolating(std::int64_t first, std::int64_t full) { return full > 7 * first; }

/// What `run(full)` would give, where time comes to grow in a straight line with the argument. It runs
/// `first`, and doubles that until two successive lines agree at `full`, which costs about twice the last
/// run.
Timing extrapolate(std::int64_t first, std::int64_t full, const std::function<Timing(std::int64_t)>& run);

}  // namespace collsim::inline reduce

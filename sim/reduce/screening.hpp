// Searches time many candidates roughly, and predict in full only those that may be shown.

#pragma once

#include <algorithm>

#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// By this factor, at most, a rough time is usually off.
inline constexpr double rough_error = 1.08;

/// The event engine gets about as long as the recurrence takes on a thousand GPUs.
template <class Options>
Options for_screening(Options options) {
  options.rough = true;
  options.effort = std::min(options.effort, 30'000.0);
  return options;
}

inline bool is_rough(const Timing& timing) { return timing.basis == Basis::rough_recurrence; }

}  // namespace collsim::inline reduce

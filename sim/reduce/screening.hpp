// Searches time many candidates roughly, and predict in full only those that may be shown.

#pragma once

#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// By this factor, at most, a rough time is usually off.
inline constexpr double rough_error = 1.08;

struct ScreenedTime {
  Time time;
  bool is_rough = false;  // otherwise it is that of `run_call`

  /// Of the full prediction.
  Time least() const { return is_rough ? time.scaled(1 / rough_error) : time; }
};

/// Whether the call has a rough time that costs much less than a full prediction.
bool has_rough_time(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options);
/// The rough time if it has one, and otherwise the full prediction.
ScreenedTime screen_call(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options);

}  // namespace collsim::inline reduce

// Searches time many candidates roughly, and predict in full only those that may be shown.

#pragma once

#include <optional>

#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// By this factor, at most, a rough time is usually off.
inline constexpr double rough_error = 1.08;

/// Of the work of a full prediction, what a rough time usually takes.
inline constexpr double rough_work = 0.2;

/// The event engine is quick on so few, and the recurrence is at its worst.
inline constexpr int few_machines = 4;

struct ScreenedTime {
  Time time;
  bool is_rough = false;    // otherwise it is that of `run_call`
  std::optional<int> seed;  // of ECMP's draw

  /// Of the full prediction.
  Time least() const { return is_rough ? time.scaled(1 / rough_error) : time; }
};

/// Whether the call has a rough time that costs much less than a full prediction.
bool has_rough_time(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options);
/// The rough time if it has one, and otherwise the full prediction. Ranking ECMP's draws costs as much
/// as a rough time, so one takes the `typical_seed` of a call with the same flows, if that is known.
ScreenedTime screen_call(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options, std::optional<int> typical_seed = {});

}  // namespace collsim::inline reduce

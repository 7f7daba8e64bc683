#pragma once

#include <chrono>
#include <span>
#include <string>

#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

/// How long the simulator itself works, on one thread. That can be more than Time spans.
using WorkTime = std::chrono::duration<double>;

/// What simulations will cost, from their plans alone. Good to a factor of a few.
struct Forecast {
  double events = 0;
  WorkTime total{};
  WorkTime longest{};         // of one call, which threads cannot share
  WorkTime with_shortcuts{};  // the total, if it were not exact
  // Of the longest call.
  std::string obstacle;  // why its nodes do not stand for each other, if they do not
  int seeds = 1;         // that are stated
  /// What ECMP's best and worst draws would add, where they are not stated. It is not in the total.
  WorkTime spread{};

  Forecast& operator+=(const Forecast& other);
  /// The same work so many times over.
  Forecast times(double count) const;
  Forecast with_spread() const;
};

struct ReducedCall;
/// The event engine's work on a call, in steps of a lane.
double count_steps(const ReducedCall& call);

Forecast forecast_calls(const System& system, std::span<const Call> calls, bool exact);
/// Of the scenario's calls or its workload. Start-up takes no time.
Forecast forecast_scenario(const System& system, bool exact);

}  // namespace collsim::inline reduce

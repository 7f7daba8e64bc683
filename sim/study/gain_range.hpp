#pragma once

#include <span>

#include "sim/timing/call_result.hpp"

namespace collsim::inline study {

/// Where 80% of measured gains should fall.
struct GainRange {
  double low = 1;
  double high = 1;

  /// Whether a measurement could well show no gain, or its opposite.
  bool within_noise() const { return low <= 1 && high >= 1; }
};

/// One side of a gain.
struct Compared {
  Time time;
  TimeRange range;
  int ranks = 0;
  std::string algorithm;  // empty for a step or start-up
};

/// Of a result that has its range.
Compared compared(const CallResult& result, int ranks);

/// Two predictions for one cluster err largely alike, so this goes by the errors of measured pairs. What no
/// measurement backs widens it if only one side has that. It is never wider than independent errors make it.
GainRange range_of_gain(double gain, const Compared& before, const Compared& after);

/// Of the geometric mean of at least one gain. Sizes err together, so it is no narrower than theirs.
GainRange mean_range(std::span<const GainRange> ranges);

}  // namespace collsim::inline study

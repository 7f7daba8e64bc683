#pragma once

#include <algorithm>
#include <cmath>

namespace collsim::inline experiment {

/// How far a range reaches on each side of a prediction, as logarithms of factors. Neither is negative.
struct Spread {
  double faster = 0;
  double slower = 0;

  static Spread of_factors(double times_faster, double times_slower) {
    return {std::log(std::max(times_faster, 1.0)), std::log(std::max(times_slower, 1.0))};
  }

  /// The range's ends, as multiples of the predicted time.
  double least() const { return std::exp(-faster); }
  double most() const { return std::exp(slower); }

  Spread times(double scale) const { return {faster * scale, slower * scale}; }
  /// With another error that is independent of this one.
  Spread with(Spread other) const {
    return {std::hypot(faster, other.faster), std::hypot(slower, other.slower)};
  }
  /// Of the reciprocal.
  Spread flipped() const { return {slower, faster}; }
};

}  // namespace collsim::inline experiment

#pragma once

#include <functional>

#include "sim/timing/timing.hpp"

namespace collsim::inline reduce {

/// A quantity with which time comes to grow in a straight line, so that `first` and a few doublings of it
/// tell the time at `full`.
struct Series {
  std::int64_t first = 0;
  std::int64_t full = 0;

  /// Whether trying `first`, twice and four times that is less work than `full`.
  bool saves_work() const { return full > 7 * first; }
  bool goes_past(std::int64_t length) const { return 3 * length < full; }
  /// What is run if it takes so many samples for the growth to become steady.
  std::vector<std::int64_t> lengths(int samples) const;
};

/// That of a longer call: all goes on in a straight line, `reach` times as far as from one to the other.
Timing extend(const Timing& shorter, const Timing& longer, double reach);

/// What `run(series.full)` would give. It doubles `series.first` until two successive lines agree at the full
/// length, which costs about twice the last run.
Timing extrapolate(const Series& series, const std::function<Timing(std::int64_t)>& run);

}  // namespace collsim::inline reduce

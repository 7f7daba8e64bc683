#pragma once

#include <vector>

#include "model/scenario/workload/workload.hpp"

namespace collsim::inline scenario {

/// The time in which any of some intervals lasts.
class Coverage {
 public:
  /// In order of start.
  void add(Interval interval);

  Time within(const Interval& span) const { return until(span.end) - until(span.start); }
  Time total() const { return until(Time::never()); }

 private:
  struct Piece {
    Interval time;
    Time before;  // the sum of those
  };

  Time until(Time instant) const;

  std::vector<Piece> pieces_;
};

}  // namespace collsim::inline scenario

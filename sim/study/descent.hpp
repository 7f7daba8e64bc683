#pragma once

#include "sim/study/judge.hpp"

namespace collsim {

struct Shortlist {
  /// The settings worth predicting at every size. If none is within the limits, only the one nearest to them.
  std::vector<Appraisal> finalists;
  std::size_t tried = 0;
};

/// Coordinate descent from the better of `starts`: first to the fastest setting, then to cheaper ones that
/// are as fast.
Shortlist descend(const SearchSpace& space, Judge& judge, const std::vector<Position>& starts);

}  // namespace collsim

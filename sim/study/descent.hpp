#pragma once

#include "sim/study/appraisal.hpp"

namespace collsim::inline study {

using Appraiser = std::function<std::vector<Appraisal>(const std::vector<Environment>&)>;
/// Whether a setting may be proposed. It is costly, so it is asked only of those that would be.
using Approval = std::function<bool(const Environment&)>;
inline bool approves_all(const Environment& /*environment*/) { return true; }

struct Shortlist {
  /// The settings worth predicting at every size. If none is within the limits, only the one nearest to them.
  std::vector<Appraisal> finalists;
  /// The first setting within the limits that the search came to.
  Position entry;
};

/// Coordinate descent from the best of `starts`, of which the first must have approval: to the fastest
/// approved setting, then to cheaper ones that are as fast.
Shortlist descend(const SearchSpace& space, const Appraiser& appraise, const std::vector<Position>& starts,
                  const Approval& approves);

}  // namespace collsim::inline study

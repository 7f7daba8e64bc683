#pragma once

#include "validate/calibrate/response.hpp"

namespace collsim::calibrate {

struct Solution {
  Offsets offsets;
  /// The standard deviation of each offset. Empty for those that the points do not determine, which stay at
  /// their centre.
  std::vector<std::optional<double>> deviations;
};

/// Minimises a robust loss on log(predicted / measured) of the given points, plus a pull towards the
/// centres. It goes on from `start`, which may be that of a fit to fewer points, or empty.
Solution solve(const Dataset& dataset, const std::vector<Parameter>& parameters, Response& response,
               const PointIndexes& points, Solution start);

/// For each group, the minimum of that loss without its points. Steps follow the slopes at `whole`, and are
/// simulated. A cost that no other group determines returns to its centre.
std::vector<Offsets> solve_without_each_group(const Dataset& dataset,
                                              const std::vector<Parameter>& parameters, Response& response,
                                              const Solution& whole);

}  // namespace collsim::calibrate

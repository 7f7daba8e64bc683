#pragma once

#include "validate/fit/response.hpp"

namespace collsim {

struct Solution {
  Offsets offsets;
  /// The standard deviation of each offset. Empty for those that the points do not determine, which stay 0.
  std::vector<std::optional<double>> deviations;
};

/// Minimises a robust loss on log(predicted / measured) of the given points, plus a pull towards offsets of
/// 0. It goes on from `start`, which may be that of a fit to fewer points, or empty.
Solution solve(const Dataset& dataset, const std::vector<Parameter>& parameters, Response& response,
               const PointIndexes& points, Solution start);

}  // namespace collsim

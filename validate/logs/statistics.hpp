#pragma once

#include <algorithm>
#include <vector>

namespace collsim::logs {

/// Of at least one number or time.
template <class T>
T median_of(std::vector<T> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The least of them that nine in ten do not exceed.
inline double ninetieth_percentile_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() * 9 - 1) / 10];
}

}  // namespace collsim::logs

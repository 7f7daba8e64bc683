#pragma once

#include <optional>
#include <span>

#include "sim/run.hpp"

namespace collsim {

/// How many times faster one set of results is than another, over the calls that both have.
struct Gain {
  double mean;  // geometric
  double least;
  double most;
  std::size_t calls;
};

/// The baseline's time over the result's, if the baseline has the same collective and size. Sizes that differ
/// only as nccl-tests' rounding makes them differ are compared by time per byte.
std::optional<double> gain_over(std::span<const CallResult> baseline, const CallResult& result);
std::optional<Gain> gain_over(std::span<const CallResult> baseline, std::span<const CallResult> results);

/// The first result of the largest size. There must be one.
const CallResult& largest(std::span<const CallResult> results);
Bottleneck bottleneck_of(const CallResult& result);
Rate bus_bandwidth(const CallResult& result, int ranks);

}  // namespace collsim

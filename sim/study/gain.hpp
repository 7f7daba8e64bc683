#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/reduce/bottleneck/bottleneck.hpp"

namespace collsim::inline study {

/// How many times faster one set of results is than another, over the calls that both have.
struct Gain {
  double mean;  // geometric
  double least;
  double most;
  std::size_t calls;
};

/// Sizes that differ by this share are taken for one that nccl-tests has rounded in two ways.
inline constexpr double rounding_tolerance = 0.01;

/// The baseline's result of the same collective and size, or null.
const CallResult* counterpart(std::span<const CallResult> baseline, const CallResult& result);
/// Its time for each byte over the result's.
std::optional<double> gain_over(std::span<const CallResult> baseline, const CallResult& result);
std::optional<Gain> gain_over(std::span<const CallResult> baseline, std::span<const CallResult> results);

struct CollectiveGain {
  Collective collective;
  std::optional<Gain> gain;  // absent if the baseline has none of its calls
};
/// For each collective of the results, in their order.
std::vector<CollectiveGain> gain_of_each_collective(std::span<const CallResult> baseline,
                                                    std::span<const CallResult> results);

/// The first result of the largest size. There must be one.
const CallResult& largest(std::span<const CallResult> results);
Rate bus_bandwidth(const CallResult& result, int ranks);

}  // namespace collsim::inline study

#include "sim/study/gain.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "model/nccl/traffic.hpp"

namespace collsim::inline study {
namespace {

double size_over(const CallResult& base, const CallResult& result) {
  return ratio(std::max(result.call.size, 1_B), std::max(base.call.size, 1_B));
}

}  // namespace

const CallResult* counterpart(std::span<const CallResult> baseline, const CallResult& result) {
  const auto distance = [&](const CallResult& base) {
    return base.call.collective == result.call.collective ? std::abs(size_over(base, result) - 1) : 1;
  };
  const auto match = std::ranges::min_element(baseline, {}, distance);
  return match == baseline.end() || distance(*match) > rounding_tolerance ? nullptr : &*match;
}

std::optional<double> gain_over(std::span<const CallResult> baseline, const CallResult& result) {
  const CallResult* match = counterpart(baseline, result);
  if (match == nullptr) return std::nullopt;
  const auto time = [](const CallResult& of) { return std::max(of.time(), Time::from_whole_ps(1)); };
  return ratio(time(*match), time(result)) * size_over(*match, result);
}

std::optional<Gain> gain_over(std::span<const CallResult> baseline, std::span<const CallResult> results) {
  std::vector<double> gains;
  double logarithms = 0;
  for (const CallResult& result : results) {
    if (const auto gain = gain_over(baseline, result)) logarithms += std::log(gains.emplace_back(*gain));
  }
  if (gains.empty()) return std::nullopt;
  return Gain{std::exp(logarithms / static_cast<double>(gains.size())), std::ranges::min(gains),
              std::ranges::max(gains), gains.size()};
}

std::vector<CollectiveGain> gain_of_each_collective(std::span<const CallResult> baseline,
                                                    std::span<const CallResult> results) {
  std::vector<CollectiveGain> gains;
  for (const CallResult& first : results) {
    const Collective collective = first.call.collective;
    if (std::ranges::count(gains, collective, &CollectiveGain::collective) > 0) continue;
    std::vector<CallResult> own;
    std::ranges::copy_if(results, std::back_inserter(own),
                         [&](const CallResult& result) { return result.call.collective == collective; });
    gains.push_back({collective, gain_over(baseline, own)});
  }
  return gains;
}

const CallResult& largest(std::span<const CallResult> results) {
  return *std::ranges::max_element(results, {}, [](const CallResult& result) { return result.call.size; });
}

Rate bus_bandwidth(const CallResult& result, int ranks) {
  if (result.call.size == Bytes()) return {};
  return result.call.size / result.time() * bus_factor(result.call, ranks);
}

}  // namespace collsim::inline study

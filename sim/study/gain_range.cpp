#include "sim/study/gain_range.hpp"

#include "sim/experiment/range/error_table.hpp"
#include "sim/experiment/range/unbacked.hpp"

namespace collsim::inline study {
namespace {

Spread own_spread(const Compared& side) {
  if (side.range.low == Time()) return {};
  return Spread::of_factors(ratio(side.time, side.range.low), ratio(side.range.high, side.time));
}

Spread unshared_spread(const Compared& side, const Compared& other) {
  Spread spread;
  for (const std::string& key : side.range.widened_by) {
    if (std::ranges::count(other.range.widened_by, key) == 0) spread = spread.with(unbacked(key).spread);
  }
  return spread;
}

}  // namespace

Compared compared(const CallResult& result, int ranks) {
  return {result.time(), result.range.value(), ranks, std::string(name(result.choice.algorithm))};
}

GainRange range_of_gain(double gain, const Compared& before, const Compared& after) {
  const Contrast contrast = before.ranks != after.ranks           ? Contrast::ranks
                            : before.algorithm != after.algorithm ? Contrast::algorithm
                                                                  : Contrast::other;
  // A gain is before / after, so it errs as the time before does, and against the time after.
  const Spread paired = ErrorTable::builtin()
                            .of_gain(contrast)
                            .with(unshared_spread(before, after))
                            .with(unshared_spread(after, before).flipped());
  const Spread apart = own_spread(before).with(own_spread(after).flipped());
  const Spread spread{std::min(paired.faster, apart.faster), std::min(paired.slower, apart.slower)};
  return {gain * spread.least(), gain * spread.most()};
}

GainRange mean_range(std::span<const GainRange> ranges) {
  double lows = 0;
  double highs = 0;
  for (const GainRange& range : ranges) {
    lows += std::log(range.low);
    highs += std::log(range.high);
  }
  const auto count = static_cast<double>(ranges.size());
  return {std::exp(lows / count), std::exp(highs / count)};
}

}  // namespace collsim::inline study

#include "sim/reduce/extrapolation.hpp"

#include <cmath>
#include <utility>

#include "sim/reduce/record_call.hpp"
#include "sim/timing/record/record.hpp"

namespace collsim::inline reduce {
namespace {

/// How far two successive lines may differ for the growth to count as steady.
constexpr double steady_tolerance = 0.005;
/// Where channels drift against each other, the pace wanders by a percent or two for ever. Samples that have
/// grown this long without settling are of that kind, and their mean pace is the best that can be had.
constexpr std::int64_t events_of_long_sample = 300'000;
constexpr double wandering_tolerance = 0.04;

struct Sample {
  std::int64_t length;
  Timing timing;
};

Timing extend_to(const Sample& shorter, const Sample& longer, std::int64_t full) {
  return extend(
      shorter.timing, longer.timing,
      static_cast<double>(full - longer.length) / static_cast<double>(longer.length - shorter.length));
}

/// While the host's launches set the pace, more work takes no more time, and the lines agree for nothing.
bool hidden_by_launches(const Timing& shorter, const Timing& longer) {
  return shorter.path[Limit::launch] * 2 > shorter.time && ratio(longer.time, shorter.time) < 1.5;
}

}  // namespace

Timing extend(const Timing& shorter, const Timing& longer, double reach) {
  const auto along = [&](Time from, Time to) { return std::max(Time(), to + (to - from).scaled(reach)); };
  Timing timing = longer;
  timing.time = along(shorter.time, longer.time);
  timing.last_rank = along(shorter.last_rank, longer.last_rank);
  Time total;
  for (std::size_t i = 0; i < timing.path.size(); ++i) {
    total += timing.path[i] = along(shorter.path[i], longer.path[i]);
  }
  for (Time& part : timing.path) part = part.scaled(ratio(timing.time, total));
  const auto share_along = [&](double from, double to) {
    const Time busy = along(shorter.time.scaled(from), longer.time.scaled(to));
    return busy < timing.time ? ratio(busy, timing.time) : 1;
  };
  for (std::size_t i = 0; i < timing.busiest.size(); ++i) {
    const std::optional<Load>& from = shorter.busiest[i];
    std::optional<Load>& to = timing.busiest[i];
    if (from && to) to->utilisation = share_along(from->utilisation, to->utilisation);
  }
  timing.sm_utilisation = share_along(shorter.sm_utilisation, timing.sm_utilisation);
  timing.host_utilisation = share_along(shorter.host_utilisation, timing.host_utilisation);
  if (timing.record)
    timing.record = std::make_shared<CallRecord>(extend_record(*shorter.record, *timing.record, reach));
  return timing;
}

std::vector<std::int64_t> Series::lengths(int samples) const {
  if (!saves_work()) return {full};
  std::vector lengths{first, 2 * first};
  while (std::ssize(lengths) < samples && lengths.back() < full)
    lengths.push_back(goes_past(lengths.back()) ? 2 * lengths.back() : full);
  return lengths;
}

Timing extrapolate(const Series& series, const std::function<Timing(std::int64_t)>& run) {
  const auto [first, full] = series;
  if (!series.saves_work()) return run(full);
  const auto sample = [&](std::int64_t length) { return Sample{length, run(length)}; };
  const Sample shortest = sample(first);
  Sample shorter = shortest;
  Sample longer = sample(2 * first);
  while (series.goes_past(longer.length)) {
    const Time expected = extend_to(shorter, longer, full).time;
    shorter = std::exchange(longer, sample(2 * longer.length));
    Timing timing = extend_to(shorter, longer, full);
    if (hidden_by_launches(shorter.timing, longer.timing)) continue;
    const double change = std::abs(ratio(timing.time, expected) - 1);
    if (change < steady_tolerance) return timing;
    if (change < wandering_tolerance && longer.length > 4 * first &&
        longer.timing.stats.events > events_of_long_sample)
      return extend_to(shortest, longer, full);
  }
  return run(full);
}

}  // namespace collsim::inline reduce

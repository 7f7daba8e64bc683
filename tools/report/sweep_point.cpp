#include "tools/report/sweep_point.hpp"

#include <map>
#include <numeric>

#include "tools/report/ranges.hpp"
#include "tools/report/sweep_labels.hpp"

namespace collsim::report {
namespace {

void add_gain_ranges(FinishedPoint& point, const FinishedPoint& baseline,
                     const std::vector<Compared>& before) {
  if (!point.gain) return;
  const std::vector<Compared> after = point.sides();
  if (point.whole() != nullptr) {
    point.gain_range = range_of_gain(point.gain->mean, before.front(), after.front());
    return;
  }
  std::vector<GainRange> shared;
  for (std::size_t i = 0; i < point.calls.size(); ++i) {
    const CallResult* match = counterpart(baseline.calls, point.calls[i]);
    if (match == nullptr) continue;
    const double gain = gain_over({match, 1}, point.calls[i]).value();
    point.gain_ranges[i] =
        shared.emplace_back(range_of_gain(gain, before[match - baseline.calls.data()], after[i]));
  }
  point.gain_range = mean_range(shared);
}

std::vector<Compared> sides_in_order(const FinishedPoint& point) {
  std::vector<Compared> sides = point.sides();
  if (point.whole() != nullptr) return sides;
  std::vector<Compared> ordered;
  for (const std::size_t call : point.call_order()) ordered.push_back(sides[call]);
  return ordered;
}

}  // namespace

FinishedPoint::FinishedPoint(const SweepPoint& at, const std::string& text)
    : point(at), record(Json::parse(text)) {
  for (const Json& result : record.at("results")) {
    const auto collective = find_name(text_at(result, "collective"), collective_names);
    calls.push_back({{static_cast<Collective>(collective.value()), Bytes(result.at("size_bytes"))},
                     {},
                     Timing{Time::from_us(result.at("time_us"))}});
  }
  gain_ranges.resize(calls.size());
}

const Json* FinishedPoint::whole() const {
  return is_step() ? &record.at("workload") : record.contains("startup") ? &record.at("startup") : nullptr;
}

std::vector<Time> FinishedPoint::times() const {
  if (whole() != nullptr) return {Time::from_us(whole()->at("time_us"))};
  std::vector<Time> found;
  found.reserve(calls.size());
  for (const CallResult& call : calls) found.push_back(call.timing.value().time);
  return found;
}

std::optional<Gain> FinishedPoint::gain_against(const FinishedPoint& other) const {
  if (whole() == nullptr) return gain_over(other.calls, calls);
  const auto time = [](const FinishedPoint& of) {
    return std::max(of.whole()->at("time_us").get<double>(), 1e-6);
  };
  const double factor = time(other) / time(*this);
  return Gain{factor, factor, factor, 1};
}

std::optional<Gain> FinishedPoint::gain_of(Collective collective) const {
  const auto found = std::ranges::find(gains_by_collective, collective, &CollectiveGain::collective);
  return found != gains_by_collective.end() ? found->gain : std::nullopt;
}

std::vector<Compared> FinishedPoint::sides() const {
  const auto side_of = [&](const Json& timed) {
    return Compared{Time::from_us(timed.at("time_us")), range_from_json(timed), record.at("ranks").get<int>(),
                    timed.value("algorithm", "")};
  };
  if (whole() != nullptr) return {side_of(*whole())};
  std::vector<Compared> found;
  for (const Json& result : record.at("results")) found.push_back(side_of(result));
  return found;
}

std::vector<std::size_t> FinishedPoint::call_order() const {
  std::vector<std::size_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t i) { return std::pair(calls[i].call.collective, calls[i].call.size); });
  return order;
}

FinishedSweep finish_points(const Sweep& sweep, const std::vector<std::string>& records) {
  std::vector<FinishedPoint> all;
  std::map<int, std::size_t> first_of_work;
  std::vector<Compared> of_baseline;
  for (std::size_t i = 0; i < records.size(); ++i) {
    FinishedPoint& point = all.emplace_back(sweep.points[i], records[i]);
    if (!point.ran()) continue;
    point.gain = point.gain_against(all.front());
    if (i == 0) {
      of_baseline = point.sides();
    } else {
      add_gain_ranges(point, all.front(), of_baseline);
    }
    point.gains_by_collective = gain_of_each_collective(all.front().calls, point.calls);
    const FinishedPoint& first = all[first_of_work.try_emplace(point.point.work.value(), i).first->second];
    if (const std::optional<Gain> gain = point.gain_against(first)) point.same_work_gain = gain->mean;
  }
  std::vector<std::vector<Compared>> times(all.size());
  std::ranges::transform(all, times.begin(), sides_in_order);
  Ranking ranking = rank_points(sweep, times);
  const std::vector<std::string> labels = plain_labels(sweep);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].label = labels[i];
    all[i].placing = ranking.placings[i];
  }
  return {std::move(all), std::move(ranking.comparisons)};
}

}  // namespace collsim::report

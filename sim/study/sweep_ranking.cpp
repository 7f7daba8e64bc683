#include "sim/study/sweep_ranking.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "sim/reduce/least_gain.hpp"

namespace collsim::inline study {
namespace {

Time at_least_a_tick(Time time) { return std::max(time, Time::from_whole_ps(1)); }

class Ranker {
 public:
  Ranker(const Sweep& sweep, const std::vector<std::vector<Compared>>& times)
      : sweep_(sweep),
        times_(times),
        ranking_{.placings = std::vector<std::optional<Placing>>(times.size())} {}

  Ranking run() && {
    find_twin();
    std::map<int, Comparison> by_peers;
    for (std::size_t i = twin_ ? 1 : 0; i < times_.size(); ++i) {
      if (!times_[i].empty()) by_peers[sweep_.points[i].peers.value()].points.push_back(i);
    }
    for (auto& entry : by_peers) {
      if (entry.second.points.size() > 1) ranking_.comparisons.push_back(std::move(entry.second));
    }
    std::ranges::stable_sort(ranking_.comparisons, std::greater(),
                             [](const Comparison& comparison) { return comparison.points.size(); });
    for (std::size_t i = 0; i < ranking_.comparisons.size(); ++i) hold(i);
    if (twin_) ranking_.placings[0] = ranking_.placings[*twin_];
    return std::move(ranking_);
  }

 private:
  Placing& placing(std::size_t point) { return ranking_.placings[point].value(); }
  int ranks(std::size_t point) const { return times_[point].front().ranks; }

  void find_twin() {
    const Bill& own = sweep_.points[0].bill;
    const auto count = [](const PartStock* stock) { return stock->count; };
    for (std::size_t i = 1; i < times_.size() && own.cost() && !twin_; ++i) {
      const SweepPoint& point = sweep_.points[i];
      if (point.work == 0 && point.bill.cost() == own.cost() &&
          std::ranges::equal(point.bill.parts.all(), own.parts.all(), {}, count, count) &&
          std::ranges::equal(times_[i], times_[0], {}, &Compared::time, &Compared::time))
        twin_ = i;
    }
  }

  void hold(std::size_t number) {
    Comparison& comparison = ranking_.comparisons[number];
    std::vector<std::size_t>& points = comparison.points;
    comparison.per_gpu =
        std::ranges::any_of(points, [&](std::size_t i) { return ranks(i) != ranks(points[0]); });
    for (const std::size_t i : points) {
      Placing& own = ranking_.placings[i].emplace(Placing{number, mean_time(times_[i])});
      if (const auto cost = sweep_.points[i].bill.cost())
        own.cost = *cost / (comparison.per_gpu ? ranks(i) : 1);
    }
    std::ranges::stable_sort(points, {}, [&](std::size_t i) {
      return std::tuple(placing(i).time, !placing(i).cost, placing(i).cost);
    });
    for (const std::size_t i : points) placing(i).as_fast = is_as_fast(i, points.front());
    const std::vector<std::size_t> unbeaten = mark_beaten(points);
    if (unbeaten.empty()) {
      comparison.choice = std::ranges::count(points, 0) > 0 && placing(0).as_fast ? 0 : points.front();
    } else {
      comparison.steps_down = descend_by_cost(unbeaten);
      comparison.choice = comparison.steps_down.front();
      comparison.steps_down.erase(comparison.steps_down.begin());
      comparison.other_nodes = best_with_other_nodes(points, comparison.choice);
    }
    for (const std::size_t i : points) set_beside_choice(i, comparison.choice);
  }

  bool is_as_fast(std::size_t point, std::size_t fastest) {
    return ratio(placing(point).time, placing(fastest).time) < least_gain;
  }

  /// Returns the others that have a cost, fastest first.
  std::vector<std::size_t> mark_beaten(const std::vector<std::size_t>& fastest_first) {
    std::vector<std::size_t> unbeaten;  // each is cheaper than the one before, or its equal in both
    for (const std::size_t i : fastest_first) {
      Placing& own = placing(i);
      if (!own.cost) continue;
      const auto rival =
          std::ranges::partition_point(unbeaten, [&](std::size_t j) { return placing(j).cost > own.cost; });
      if (rival == unbeaten.end() || (placing(*rival).cost == own.cost && placing(*rival).time == own.time)) {
        unbeaten.push_back(i);
      } else {
        own.beaten_by = *rival;
        own.beaten_within_noise = range_over(i, *rival).within_noise();
      }
    }
    return unbeaten;
  }

  /// The cheapest of each run of points that are as fast as its first.
  std::vector<std::size_t> descend_by_cost(const std::vector<std::size_t>& fastest_first) {
    std::vector<std::size_t> steps;
    std::size_t fastest_of_run = 0;
    for (const std::size_t i : fastest_first) {
      if (steps.empty() || !is_as_fast(i, fastest_of_run)) {
        steps.push_back(fastest_of_run = i);
      } else if (placing(i).cost < placing(steps.back()).cost) {
        steps.back() = i;
      }
    }
    return steps;
  }

  std::optional<std::size_t> best_with_other_nodes(std::vector<std::size_t> fastest_first,
                                                   std::size_t choice) {
    const auto nodes = [&](std::size_t i) -> const auto& { return sweep_.points[i].bill.parts.nodes.models; };
    std::erase_if(fastest_first,
                  [&](std::size_t i) { return !placing(i).cost || nodes(i) == nodes(choice); });
    return fastest_first.empty() ? std::nullopt : std::optional(descend_by_cost(fastest_first).front());
  }

  /// Of one point's time over another's.
  GainRange range_over(std::size_t point, std::size_t other) {
    const double slowdown = ratio(placing(point).time, placing(other).time);
    std::vector<GainRange> ranges;
    ranges.reserve(times_[point].size());
    for (std::size_t call = 0; call < times_[point].size(); ++call)
      ranges.push_back(range_of_gain(slowdown, times_[point][call], times_[other].at(call)));
    return mean_range(ranges);
  }

  void set_beside_choice(std::size_t point, std::size_t choice) {
    Placing& own = placing(point);
    if (const std::optional<double>& cost = placing(choice).cost; cost && own.cost)
      own.saving = *cost - *own.cost;
    if (point == choice) return;
    own.slowdown = own.worst_slowdown = ratio(own.time, placing(choice).time);
    own.slowdown_range = range_over(point, choice);
    for (std::size_t call = 0; call < times_[point].size(); ++call) {
      const double in_call =
          ratio(at_least_a_tick(times_[point][call].time), at_least_a_tick(times_[choice][call].time));
      if (call > 0 && in_call <= own.worst_slowdown) continue;
      own.worst_call = call;
      own.worst_slowdown = in_call;
    }
  }

  const Sweep& sweep_;
  const std::vector<std::vector<Compared>>& times_;
  Ranking ranking_;
  std::optional<std::size_t> twin_;  // of the baseline
};

}  // namespace

Time mean_time(std::span<const Compared> calls) {
  if (calls.size() == 1) return at_least_a_tick(calls.front().time);
  double logarithms = 0;
  for (const Compared& call : calls) logarithms += std::log(at_least_a_tick(call.time).us());
  return at_least_a_tick(Time::from_us(std::exp(logarithms / static_cast<double>(calls.size()))));
}

Ranking rank_points(const Sweep& sweep, const std::vector<std::vector<Compared>>& times) {
  return Ranker(sweep, times).run();
}

}  // namespace collsim::inline study

#include "validate/calibrate/response.hpp"

#include <cmath>
#include <set>

#include "sim/reduce/predict.hpp"

namespace collsim::calibrate {
namespace {

/// Or as much as predicting every point takes, if that is more.
constexpr std::int64_t least_effort_per_update = 8'000'000;
constexpr std::int64_t effort_of_set_up = 2'000;
constexpr std::int64_t slow_point = 50'000;

bool run_alike(const Point& a, const Point& b) {
  return a.series == b.series && a.choice.algorithm == b.choice.algorithm &&
         a.choice.protocol == b.choice.protocol;
}

/// Does `work(i)` for each i below `count`, last first, as the largest sizes come last.
template <class Work>
void for_each_point(std::size_t count, const RunOptions& options, Work work) {
  share_work(count, options, [&](std::size_t i) { work(count - 1 - i); });
}

}  // namespace

/// Measures the slopes of one point. Few costs matter to any one point, so it makes many slower at once, and
/// looks into the parts only of a set that has an effect.
class Response::Probe {
 public:
  Probe(const Response& response, std::size_t point, const Offsets& offsets)
      : response_(response), point_(point), offsets_(offsets), time_(time_at(offsets)) {}

  Time time() const { return time_; }
  std::int64_t effort() const { return effort_; }

  std::vector<double> slopes() {
    std::vector<std::size_t> candidates;
    for (std::size_t k = 0; k < offsets_.size(); ++k) {
      if (concerns(response_.parameters_[k], series())) candidates.push_back(k);
    }
    std::vector<double> found(offsets_.size());
    search(candidates, found);
    return found;
  }

 private:
  const Series& series() const { return *response_.dataset_.points[point_].series; }

  Time time_at(const Offsets& offsets) {
    const Timing timing = response_.predict_point(point_, costs_at(series(), response_.parameters_, offsets));
    effort_ += timing.stats.events + effort_of_set_up;
    return timing.time;
  }

  double step(std::size_t k) const {
    const Parameter& parameter = response_.parameters_[k];
    const double moved = offsets_[k] + parameter.probe;
    return moved < parameter.least || moved > parameter.most ? -parameter.probe : parameter.probe;
  }

  /// Returns the effect of the whole set on log(time).
  double search(std::span<const std::size_t> set, std::vector<double>& found) {
    Offsets moved = offsets_;
    for (const std::size_t k : set) moved[k] += step(k);
    const double effect = std::log(ratio(time_at(moved), time_));
    if (std::abs(effect) < simulator_noise) return effect;
    if (set.size() == 1) {
      found[set[0]] = effect / step(set[0]);
      return effect;
    }
    // A few at a time: halving a set in which most have an effect would double the work.
    const std::size_t part = set.size() <= 4 ? 1 : (set.size() + 3) / 4;
    double unexplained = effect;
    for (; !set.empty() && std::abs(unexplained) >= simulator_noise;
         set = set.subspan(std::min(part, set.size())))
      unexplained -= search(set.first(std::min(part, set.size())), found);
    return effect;
  }

  const Response& response_;
  std::size_t point_;
  const Offsets& offsets_;
  std::int64_t effort_ = 0;
  Time time_;
};

Response::Response(const Dataset& dataset, const std::vector<Parameter>& parameters,
                   const RunOptions& options)
    : dataset_(dataset),
      parameters_(parameters),
      options_(options),
      seeds_(dataset.points.size()),
      starting_times_(dataset.points.size()),
      slopes_(dataset.points.size(), std::vector<double>(parameters.size())) {
  std::vector<std::int64_t> events(dataset.points.size());
  for_each_point(events.size(), options_, [&](std::size_t i) {
    const Point& at = dataset.points[i];
    seeds_[i] =
        with_typical_seed(at.series->experiment.system(), at.call, at.choice, {.progress = options.progress})
            .seed();
    const Timing timing = predict_point(i, at.series->scenario.costs);
    starting_times_[i] = timing.time;
    events[i] = timing.stats.events;
  });
  effort_per_update_ = std::max(least_effort_per_update, effort());
  choose_anchors(events);
}

Timing Response::predict_point(std::size_t point, const CostProfile& costs) const {
  const Point& at = dataset_.points[point];
  Timing timing = predict(at.series->experiment.system().with_costs(costs).with_seed(seeds_[point]), at.call,
                          at.choice, {.progress = options_.progress});
  effort_ += timing.stats.events + effort_of_set_up;
  return timing;
}

void Response::choose_anchors(const std::vector<std::int64_t>& events) {
  const std::vector<Point>& points = dataset_.points;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const bool inside = i > 0 && i + 1 < points.size() && run_alike(points[i - 1], points[i]) &&
                        run_alike(points[i], points[i + 1]);
    const int reach = events[i] > slow_point ? 64 : 8;
    if (!inside || points[i].call.size >= points[anchors_.back().point].call.size * reach)
      anchors_.push_back({i});
  }
}

std::vector<Time> Response::times(const Offsets& offsets, const PointIndexes& points) const {
  std::vector<Time> result(points.size());
  for_each_point(points.size(), options_, [&](std::size_t i) {
    result[i] =
        predict_point(points[i], costs_at(*dataset_.points[points[i]].series, parameters_, offsets)).time;
  });
  return result;
}

std::vector<Time> Response::times(const Value& costs) const {
  std::vector<Time> result(dataset_.points.size());
  for_each_point(result.size(), options_, [&](std::size_t i) {
    const Series& series = *dataset_.points[i].series;
    CostProfile profile = series.scenario.costs;
    profile.apply(costs);
    profile.apply(series.fixed_costs);
    result[i] = predict_point(i, profile).time;
  });
  return result;
}

void Response::update_slopes(const Offsets& offsets, const PointIndexes& points) {
  std::set<const Series*> wanted;
  for (const std::size_t point : points) wanted.insert(dataset_.points[point].series);
  std::vector<Anchor*> needed;
  for (Anchor& anchor : anchors_) {
    if (wanted.contains(dataset_.points[anchor.point].series)) needed.push_back(&anchor);
  }
  std::vector<Anchor*> due;
  for (Anchor* anchor : needed) {
    anchor->credit += effort_per_update_ / std::ssize(needed);
    if (anchor->credit >= anchor->effort) due.push_back(anchor);
  }
  for_each_point(due.size(), options_, [&](std::size_t i) {
    Anchor& anchor = *due[i];
    Probe probe(*this, anchor.point, offsets);
    slopes_[anchor.point] = probe.slopes();
    anchor = {anchor.point, probe.time(), probe.effort()};
  });
  for (const Anchor* anchor : needed) {
    if (anchor != &anchors_.front()) interpolate(*std::prev(anchor), *anchor);
  }
}

/// With one algorithm and protocol, a time and each cost's share of it are close to linear in the size.
void Response::interpolate(const Anchor& below, const Anchor& above) {
  const auto size = [&](std::size_t point) { return dataset_.points[point].call.size; };
  for (std::size_t point = below.point + 1; point < above.point; ++point) {
    const double along = ratio(size(point) - size(below.point), size(above.point) - size(below.point));
    const double weight = along * above.time.us() / std::lerp(below.time.us(), above.time.us(), along);
    for (std::size_t k = 0; k < parameters_.size(); ++k)
      slopes_[point][k] = std::lerp(slopes_[below.point][k], slopes_[above.point][k], weight);
  }
}

}  // namespace collsim::calibrate

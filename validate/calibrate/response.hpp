#pragma once

#include <atomic>

#include "sim/reduce/run.hpp"
#include "validate/calibrate/parameters.hpp"

namespace collsim::calibrate {

/// A change of log(time) below this may come from events that change order.
inline constexpr double simulator_noise = 0.003;

using PointIndexes = std::vector<std::size_t>;

/// How the predictions of a dataset answer to the parameters. All of a fit's simulation happens here.
class Response {
 public:
  /// Predicts every point at the starting costs. The arguments must outlive the object.
  Response(const Dataset& dataset, const std::vector<Parameter>& parameters, const RunOptions& options);

  const std::vector<Time>& starting_times() const { return starting_times_; }
  std::vector<Time> times(const Offsets& offsets, const PointIndexes& points) const;
  /// Of every point, with a profile's `costs`.
  std::vector<Time> times(const Value& costs) const;

  /// What has been simulated so far. It is counted in events and not by a clock, so that the same input gives
  /// the same profile.
  std::int64_t effort() const { return effort_; }

  /// Measures the slopes of these points. Those that are slow to simulate keep theirs for several calls.
  void update_slopes(const Offsets& offsets, const PointIndexes& points);
  /// d log(time) / d offset, for each parameter.
  const std::vector<double>& slopes(std::size_t point) const { return slopes_[point]; }

 private:
  /// A point whose slopes are measured. Those of the points between two anchors are interpolated.
  struct Anchor {
    std::size_t point;
    Time time;                // at the offsets where it was last measured
    std::int64_t effort = 0;  // what that took, in events
    std::int64_t credit = 0;  // what it may spend
  };
  class Probe;

  Timing predict_point(std::size_t point, const CostProfile& costs) const;
  void choose_anchors(const std::vector<std::int64_t>& events);
  void interpolate(const Anchor& below, const Anchor& above);

  const Dataset& dataset_;
  const std::vector<Parameter>& parameters_;
  const RunOptions& options_;
  mutable std::atomic<std::int64_t> effort_ = 0;
  std::int64_t effort_per_update_ = 0;
  std::vector<int> seeds_;  // by point: ECMP's draw, which stays while the costs change
  std::vector<Time> starting_times_;
  std::vector<Anchor> anchors_;
  std::vector<std::vector<double>> slopes_;
};

}  // namespace collsim::calibrate

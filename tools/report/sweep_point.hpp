#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/study/gain.hpp"
#include "sim/study/gain_range.hpp"
#include "sim/study/sweep_ranking.hpp"
#include "tools/report/json.hpp"

namespace collsim::report {

/// A point of a sweep beside its record.
struct FinishedPoint {
  FinishedPoint(const SweepPoint& at, const std::string& text);

  bool ran() const { return record.at("error").is_null(); }
  const Json& largest_result() const { return record.at("results").at(&largest(calls) - calls.data()); }
  bool is_step() const { return record.contains("workload"); }
  /// What it has in place of results, if anything.
  const Json* whole() const;
  /// Of each call, or of the whole. None if it cannot run.
  std::vector<Time> times() const;
  std::optional<Gain> gain_against(const FinishedPoint& other) const;
  std::optional<Gain> gain_of(Collective collective) const;
  /// Of each call, or of the whole. None if it cannot run.
  std::vector<Compared> sides() const;
  /// The places of its calls, by collective and then by size.
  std::vector<std::size_t> call_order() const;

  const SweepPoint& point;
  std::string label;  // in plain words
  Json record;
  std::vector<CallResult> calls;                      // as much of its results as a gain needs
  std::optional<Gain> gain;                           // absent if it shares no call with the baseline
  std::optional<GainRange> gain_range;                // of the mean; absent for the baseline too
  std::vector<std::optional<GainRange>> gain_ranges;  // by call
  std::vector<CollectiveGain> gains_by_collective;
  /// Over the first point that ran and does the same work, which may be the baseline.
  std::optional<double> same_work_gain;
  std::optional<Placing> placing;
};

struct FinishedSweep {
  std::vector<FinishedPoint> points;
  std::vector<Comparison> comparisons;
};

/// `records` has one for each of the sweep's points.
FinishedSweep finish_points(const Sweep& sweep, const std::vector<std::string>& records);

/// The legend and the table of the points that ran: the baseline, then those of each work, best first.
std::string tabulate_sweep(const Sweep& sweep, std::span<const FinishedPoint> all);

}  // namespace collsim::report

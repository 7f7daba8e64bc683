#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/study/gain_range.hpp"
#include "sim/study/sweep.hpp"

namespace collsim::inline study {

/// How a point fares among those that it can fairly be compared with.
struct Placing {
  std::size_t comparison;
  Time time;             // the geometric mean over its calls
  bool as_fast = false;  // as the fastest, as far as the shortcuts can tell

  /// Its time over that of the comparison's choice. The choice itself has no range.
  double slowdown = 1;
  std::optional<GainRange> slowdown_range;
  /// The call in which that is highest, and what it is there.
  std::size_t worst_call = 0;
  double worst_slowdown = 1;

  // The rest needs a cost.
  std::optional<double> cost;    // as the comparison compares it
  std::optional<double> saving;  // on the choice's
  /// The fastest of those that cost no more and take no longer, and are better in one of the two.
  std::optional<std::size_t> beaten_by;
  /// Whether a measurement could well show that one to be the slower.
  bool beaten_within_noise = false;
};

/// At least two points that do about the same work. Points go by their places in the sweep.
struct Comparison {
  std::vector<std::size_t> points;  // fastest first
  /// Their ranks differ, so costs are for each rank. Otherwise a design would gain by having fewer GPUs.
  bool per_gpu = false;
  /// The cheapest of those as fast as the fastest that has a cost. With no costs it is the fastest, or the
  /// baseline if that is as fast.
  std::size_t choice;
  /// Each is the choice among those that are cheaper than the one before.
  std::vector<std::size_t> steps_down;
  /// The choice among those with a cost whose nodes are of another model: what a rival machine offers.
  std::optional<std::size_t> other_nodes;
};

struct Ranking {
  std::vector<Comparison> comparisons;           // largest first
  std::vector<std::optional<Placing>> placings;  // by point; none if it cannot run or has no rival
};

/// The geometric mean.
Time mean_time(std::span<const Compared> calls);

/// A point with the baseline's parts, cost and times competes in its place, and the two share a placing.
/// `times` has those of each point, by collective and then by size. A point that cannot run has none.
Ranking rank_points(const Sweep& sweep, const std::vector<std::vector<Compared>>& times);

}  // namespace collsim::inline study

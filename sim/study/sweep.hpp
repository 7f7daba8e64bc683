#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/experiment/experiment.hpp"
#include "sim/study/grid.hpp"
#include "sim/study/prices.hpp"

namespace collsim::inline study {

struct SweepPoint : GridPoint {
  std::size_t calls = 0;  // to simulate
  double effort = 0;      // ranks times bytes, for starting the long points first
  /// Points that do the same work have the same number, and the baseline has 0. None if it cannot be read.
  std::optional<int> work;
  std::vector<std::string> work_changes;  // from the baseline's
  /// The same for points that do about the same work as the first of them, and so can be ranked together.
  std::optional<int> peers;
  Bill bill;
  Warnings about_prices;

  /// None without a fabric.
  std::vector<TierPorts> switch_ports() const {
    return bill.parts.has_fabric ? bill.parts.tiers : std::vector<TierPorts>();
  }
};

/// A scenario document and its variations, read but not yet simulated.
struct Sweep {
  Value document;
  std::vector<Axis> axes;
  std::vector<SweepPoint> points;  // the baseline, which is the scenario as written, and then in grid order
  Warnings about_prices;           // of the points side by side

  bool has_prices() const;
  Value document_at(std::size_t point) const { return edited(document, points[point].set); }
  /// Its warnings come with the first point's result.
  Experiment baseline() const;
  /// The order to run the points in, from last to first. The baseline runs first, as its error ends the
  /// sweep, and then the longest, so that none is left to the end.
  std::vector<std::size_t> queue() const;
};

/// The axes are those of the document's `sweep` key and then `varied`, each of which takes the place of a
/// written one over the same keys. Throws InputError for a baseline that cannot be read, and for a key or a
/// value that no point can use.
Sweep lay_out_sweep(Value document, const std::vector<Axis>& varied, int jobs);

/// Tells `options.announce` the work of some points. If they are many, a few stand for the others. Throws
/// InputError if NCCL could not start the baseline.
void announce_points(const Sweep& sweep, std::vector<std::size_t> points, const RunOptions& options);

/// The axes along which no time changes at all, but for those of prices. `times` has those of each point, and
/// none if it cannot run.
std::vector<const Axis*> axes_without_effect(const Sweep& sweep, const std::vector<std::vector<Time>>& times);

struct PointResult : Prediction {
  int ranks = 0;
  std::optional<std::string> error;  // why it cannot run
  bool lacked_memory = false;        // so another process may be able to
  Warnings warnings;
};

using PointFinished = std::function<void(std::size_t point, const PointResult&)>;

/// Where `run_points` gets its work and leaves its results. It calls one of these at a time.
struct PointSource {
  std::function<std::optional<std::size_t>()> next;
  PointFinished finished;
};

/// Predicts points until there is no next one. Threads share the calls of a point, since one may cost more
/// than the others together, and take another point only when one of them would be idle.
void run_points(const Sweep& sweep, const RunOptions& options, const PointSource& source);

/// Every point's result, from this process alone. `finished` gets each as it ends, by one thread at a time.
/// Throws InputError if the baseline cannot run.
std::vector<PointResult> run_sweep(const Sweep& sweep, const RunOptions& options,
                                   const PointFinished& finished = {});

}  // namespace collsim::inline study

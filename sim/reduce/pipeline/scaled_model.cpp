#include "sim/reduce/pipeline/scaled_model.hpp"

#include <algorithm>

#include "sim/reduce/extrapolation.hpp"
#include "sim/reduce/repetition.hpp"

namespace collsim::inline reduce {
namespace {

constexpr int fewest_to_scale = 64;  // machines

struct Trend {
  Problem smaller;
  Problem larger;
  double reach;
};

/// The lowest bits of the last machine's number stay, as they decide how NCCL's two trees overlap.
Problem lowered(Problem tree, int levels) {
  constexpr int kept = 16;
  const int last = tree.layout.machines - 1;
  tree.layout.machines = (last >> levels) / kept * kept + last % kept + 1;
  return tree;
}

std::optional<Trend> lower_trees(const System& system, const Problem& whole) {
  int fewest = fewest_to_scale;
  if (const Fabric* fabric = system.cluster().fabric.get()) {
    const std::vector<Tier> tiers = fabric->switches().tiers();
    if (tiers.empty()) return std::nullopt;
    fewest =
        std::max(fewest, 2 * tiers.back().nodes);  // Its top crosses the same switches as the true one's.
  }
  int levels = 0;
  while (whole.layout.machines >> (levels + 2) >= fewest) ++levels;
  if (levels == 0) return std::nullopt;
  return Trend{lowered(whole, levels + 1), lowered(whole, levels), static_cast<double>(levels)};
}

std::optional<Trend> shorter_rings(const System& system, const Problem& whole) {
  const int iterations = count_iterations(system);
  const int all = whole.layout.machines;
  if (all < 16 * fewest_to_scale || !whole.chunks_are_alike(iterations)) return std::nullopt;
  int fewer = fewest_to_scale;
  int stride = fewest_to_scale;
  if (const Fabric* fabric = system.cluster().fabric.get()) {
    const std::vector<Tier> tiers = fabric->switches().tiers();
    if (tiers.empty()) return std::nullopt;
    // The slowest hop can set the pace, so both rings cross the top tier. They differ by whole leaves.
    const int two_leaves = 2 * tiers.front().nodes;
    stride = static_cast<int>(ceil_div(stride, two_leaves)) * two_leaves;
    fewer = (tiers.back().nodes / stride + 1) * stride;
  }
  fewer += all % 2;  // Paired rings close in another way on an odd count.
  const int more = fewer + stride;
  if (all < 3 * more) return std::nullopt;
  return Trend{whole.with_machines(fewer, iterations), whole.with_machines(more, iterations),
               static_cast<double>(all - more) / stride};
}

std::optional<Trend> find_trend(const System& system, const Problem& whole, bool list_links) {
  if (system.communicators() > 1 || !why_nodes_differ(system).empty()) return std::nullopt;
  const Pipeline pipeline = whole.outline().pipeline;
  if (pipeline == Pipeline::trees) return lower_trees(system, whole);
  // A shorter ring's links carry less.
  return pipeline == Pipeline::ring && !list_links ? shorter_rings(system, whole) : std::nullopt;
}

}  // namespace

ScaledModel::ScaledModel(const System& system, const Problem& whole, bool list_links) {
  const std::optional<Trend> trend = find_trend(system, whole, list_links);
  larger_.emplace(system, trend ? trend->larger : whole, list_links);
  if (!trend) return;
  smaller_.emplace(system, trend->smaller);
  reach_ = trend->reach;
}

Timing ScaledModel::time(const Fit& fit, const SimulationOptions& options) {
  const Timing timing = larger().time(fit, options);
  return smaller_ ? extend(smaller_->time(fit, options), timing, reach_) : timing;
}

}  // namespace collsim::inline reduce

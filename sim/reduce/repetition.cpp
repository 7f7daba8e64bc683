#include "sim/reduce/repetition.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "model/hardware/fabric.hpp"
#include "model/nccl/rails.hpp"
#include "model/schedule/schedule.hpp"

namespace collsim::inline reduce {
namespace {

constexpr int fewest_machines = 32;  // Fewer take no time either way.

/// A tier of switches, as the job sees it.
struct Fence {
  int machines;  // in a row, that share their links up
  double exits;  // how many machines' ports those links can carry
};

/// The tiers that the job's traffic crosses. None unless it is a large job on a fat tree whose leaves hold
/// whole machines.
std::vector<Fence> find_fences(const System& system) {
  const Cluster& cluster = system.cluster();
  const int machines = system.layout().machines;
  const int per_machine = cluster.nodes_per_machine;
  if (!cluster.fabric || machines < fewest_machines || machines * per_machine != system.scenario().nodes())
    return {};
  std::vector<Fence> fences;
  for (const Tier& tier : cluster.fabric->switches().tiers()) {
    if (tier.nodes % per_machine != 0) return {};
    const int inside = tier.nodes / per_machine;
    if (inside < machines) fences.push_back({inside, inside / tier.oversubscription});
  }
  return fences;
}

/// Whether the links up could carry all that the ports with a tree's neighbour beyond them can send.
bool lets_trees_pass(const Layout& layout, const Fence& fence) {
  std::vector<int> crossing(ceil_div(layout.machines, fence.machines));
  for (int machine = 0; machine < layout.machines; ++machine) {
    const auto is_beyond = [&](int other) { return other / fence.machines != machine / fence.machines; };
    const auto crosses = [&](int tree) {
      const TreeLinks links = layout.node_tree(tree, machine);
      return is_beyond(links.parent.value_or(machine)) || std::ranges::any_of(links.children, is_beyond);
    };
    if (crosses(0) || crosses(1)) ++crossing[machine / fence.machines];
  }
  return std::ranges::max(crossing) <= fence.exits;
}

bool lets_trees_pass(const System& system, const std::vector<Fence>& fences) {
  const Layout& layout = system.layout();
  // Traffic that changes rails may go up even between neighbours.
  const bool keeps_rails =
      system.plan().tree_search().cross_nic == 0 || fences[0].exits >= fences[0].machines;
  return keeps_rails && layout.machines == layout.nodes() &&
         std::ranges::all_of(fences, [&](const Fence& fence) { return lets_trees_pass(layout, fence); });
}

/// A ring leaves a leaf or a pod from one machine. If the links up can carry that, they only add latency.
std::optional<MeanFabric> for_ring(int machines, const Call& call, const std::vector<Fence>& fences) {
  MeanFabric mean;
  for (const Fence& fence : fences) {
    if (fence.exits < 1) return std::nullopt;
    const std::int64_t crossings = ceil_div(machines, fence.machines) - (has_root(call.collective) ? 1 : 0);
    mean.switches += 2.0 * static_cast<double>(crossings) / machines;
    mean.tiers.push_back({fence.machines, 1.0 / fence.machines});
  }
  return mean;
}

/// NCCL's order of peers soon mixes near ones with far ones, so a tier carries a steady part of all traffic.
MeanFabric for_all_to_all(int machines, const std::vector<Fence>& fences) {
  MeanFabric mean{1 + 2.0 * static_cast<double>(fences.size())};
  for (const Fence& fence : fences) {
    mean.tiers.push_back({fence.machines, static_cast<double>(machines - fence.machines) / (machines - 1)});
  }
  return mean;
}

std::optional<MeanFabric> find_mean_fabric(const System& system, const Call& call, const Choice& choice,
                                           const std::vector<Fence>& fences) {
  // Rings that cross NICs are paired so that they keep to their rails.
  const bool ring = choice.algorithm == Algorithm::ring;
  const bool keeps_rails =
      system.plan().ring_search().cross_nic == 0 || (ring && system.layout().paired_rings);
  if (ring || choice.algorithm == Algorithm::hierarchical_all_reduce)
    return keeps_rails ? for_ring(system.layout().machines, call, fences) : std::nullopt;
  const bool direct = choice.algorithm == Algorithm::p2p && call.collective == Collective::alltoall;
  if (!direct) return std::nullopt;
  return for_all_to_all(system.layout().machines, fences);
}

}  // namespace

Repetition find_repetition(const System& system, const Call& call, const Choice& choice) {
  if (system.cluster().loopback) return {};
  if (std::string obstacle = system.unlike_nodes(); !obstacle.empty())
    return {.obstacle = std::move(obstacle)};
  const Layout& layout = system.layout();
  const int pair = layout.paired_rings && choice.algorithm != Algorithm::p2p ? 2 : 1;
  if (uses_sharp(layout, choice.algorithm)) return {pair};

  const std::vector<Fence> fences = find_fences(system);
  if (symmetry_of(call, choice) == Symmetry::tree && system.cluster().fabric) {
    if (!fences.empty() && lets_trees_pass(system, fences)) return {pair};
    if (layout.machines <= fewest_machines) return {};
    return {.obstacle = "a tree that may fill the links between switches"};
  }
  if (!fences.empty()) {
    if (std::optional<MeanFabric> mean = find_mean_fabric(system, call, choice, fences))
      return {pair, std::move(mean)};
  }
  if (const std::optional<int> period = system.period()) return {std::lcm(*period, pair)};
  return {.obstacle = system.asymmetry()};
}

}  // namespace collsim::inline reduce

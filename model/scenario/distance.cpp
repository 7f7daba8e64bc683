#include "model/scenario/distance.hpp"

#include <algorithm>
#include <numeric>

#include "model/hardware/fabric.hpp"

namespace collsim::inline scenario {
namespace {

std::vector<int> nodes_in_rank_order(const Scenario& scenario) {
  if (!scenario.job.nodes.empty()) return scenario.job.nodes;
  std::vector<int> nodes(scenario.nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

}  // namespace

bool spans_distance(const Scenario& scenario) {
  constexpr Time far = 10_us;  // 2 km, which about doubles a hop
  const Fabric* fabric = scenario.cluster.fabric.get();
  if (fabric == nullptr || fabric->switches().longest_latency() < far) return false;
  const std::vector<int> nodes = nodes_in_rank_order(scenario);
  return std::ranges::any_of(nodes,
                             [&](int node) { return fabric->cable_latency(nodes.front(), node) >= far; });
}

std::vector<int> nodes_in_fabric_order(const Scenario& scenario) {
  const Cluster& cluster = scenario.cluster;
  if (!cluster.fabric) return {};
  const auto leaf_of = [&](int node) {
    return cluster.fabric->switches().leaf_of({node - node % cluster.nodes_per_machine, 0});
  };
  std::vector<int> nodes = nodes_in_rank_order(scenario);
  if (std::ranges::is_sorted(nodes, {}, leaf_of)) return {};
  std::ranges::sort(nodes, {}, [&](int node) { return std::pair(leaf_of(node), node); });
  return nodes;
}

}  // namespace collsim::inline scenario

#include "model/scenario/distance.hpp"

#include <algorithm>
#include <numeric>

#include "model/hardware/fabric.hpp"

namespace collsim::inline scenario {
namespace {

constexpr Time far = 10_us;  // 2 km, which about doubles a hop

std::vector<int> nodes_in_rank_order(const Scenario& scenario) {
  if (!scenario.job.nodes.empty()) return scenario.job.nodes;
  std::vector<int> nodes(scenario.nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

}  // namespace

bool spans_distance(const Scenario& scenario) {
  const Fabric* fabric = scenario.cluster.fabric.get();
  if (fabric == nullptr || fabric->switches().longest_latency() < far) return false;
  const std::vector<int> nodes = nodes_in_rank_order(scenario);
  return std::ranges::any_of(nodes,
                             [&](int node) { return fabric->cable_latency(nodes.front(), node) >= far; });
}

std::vector<int> sites_of_nodes(const Cluster& cluster) {
  std::vector<int> sites(cluster.nodes());
  if (!cluster.fabric) return sites;
  const Switches& switches = cluster.fabric->switches();
  const int stated = switches.sites().count;
  std::vector<int> firsts;  // of each site
  for (int node = 0; node < cluster.nodes(); ++node) {
    if (stated > 1 || !switches.tiers().empty()) {
      sites[node] = node / (cluster.nodes() / stated);
      continue;
    }
    const auto near = std::ranges::find_if(
        firsts, [&](int first) { return cluster.fabric->cable_latency(first, node) < far; });
    sites[node] = static_cast<int>(near - firsts.begin());
    if (near == firsts.end()) firsts.push_back(node);
  }
  return sites;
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

#include "sim/reduce/repetition.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "model/hardware/fabric.hpp"
#include "model/nccl/rails.hpp"
#include "model/scenario/faults.hpp"
#include "model/schedule/schedule.hpp"

namespace collsim::inline reduce {

std::string why_nodes_differ(const System& system) {
  const Scenario& scenario = system.scenario();
  const Cluster& cluster = system.cluster();
  const int machines = static_cast<int>(ceil_div(scenario.nodes(), cluster.nodes_per_machine));
  if (scenario.faults && !scenario.faults->keep_machines_alike) {
    const std::vector<Fault>& faults = scenario.faults->list;
    const auto is_met = [&](const Fault& fault) {
      return fault.links.empty() ||
             std::ranges::min(fault.links, {}, &LinkDamage::machine).machine < machines;
    };
    if (std::ranges::any_of(faults, is_met)) return faults.size() == 1 ? "a fault" : "faults";
  }
  const std::vector<int>& nodes = scenario.job.nodes;
  for (int i = 0; i < std::ssize(nodes); ++i) {
    if (nodes[i] != i) return "a placement that is not packed";
  }
  if (cluster.type_of(0) != 0 || cluster.end_of_run(0) < machines) return "nodes of several types";
  if (scenario.nodes() % cluster.nodes_per_machine != 0) return "an NVLink domain that is not full";
  if (cluster.fabric && cluster.fabric->routing() == Routing::ecmp) return "ECMP routing";
  if (cluster.fabric && cluster.fabric->routing() == Routing::by_destination) return "static routing";
  return system.is_regular() ? "" : "groups that differ from node to node";
}

Repetition find_repetition(const System& system) {
  if (std::string obstacle = why_nodes_differ(system); !obstacle.empty())
    return {.obstacle = std::move(obstacle)};
  const Cluster& cluster = system.cluster();
  if (!cluster.fabric) return {1};
  const std::vector<Tier> tiers = cluster.fabric->switches().tiers();
  if (tiers.size() != 1) return {.obstacle = "a fabric other than a fat tree of two tiers"};
  const int leaf = tiers.front().nodes;
  if (system.scenario().nodes() % leaf != 0) return {.obstacle = "a leaf that the job does not fill"};
  return {std::lcm(leaf, cluster.nodes_per_machine) / cluster.nodes_per_machine};
}

Repetition find_repetition(const System& system, const Choice& choice) {
  if (system.cluster().loopback) return {};
  if (std::string obstacle = why_nodes_differ(system); !obstacle.empty())
    return {.obstacle = std::move(obstacle)};
  const Layout& layout = system.layout();
  const int pair = layout.paired_rings && choice.algorithm != Algorithm::p2p ? 2 : 1;
  // In a fat tree, every leaf and every pod has the same links in SHARP's trees.
  const Fabric* fabric = system.cluster().fabric.get();
  if (uses_sharp(layout, choice.algorithm) && (fabric == nullptr || !fabric->switches().tiers().empty()))
    return {pair};

  Repetition repetition = find_repetition(system);
  if (repetition.period) repetition.period = std::lcm(*repetition.period, pair);
  return repetition;
}

bool heads_are_alike(const System& system, const Problem& problem) {
  const Layout& layout = problem.layout;
  if (!problem.outline().heads_at_work || system.communicators() > 1 || layout.machines != layout.nodes() ||
      !why_nodes_differ(system).empty())
    return false;
  if (layout.machines == 1) return true;
  if (system.cluster().fabric || system.plan().sockets()) return false;
  std::set<DeviceId> ports;
  return std::ranges::all_of(layout.heads(0), [&](int head) {
    const Hop hop = system.plan().hop(problem.choice.algorithm, 0, head, head + layout.ranks_per_machine());
    return hop.send.gdr && hop.receive.gdr && ports.insert(hop.send.ports.front()).second;
  });
}

}  // namespace collsim::inline reduce

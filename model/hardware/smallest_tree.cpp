#include "model/hardware/smallest_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "model/hardware/forest.hpp"

namespace collsim::inline hardware {
namespace {

int divide_up(int whole, int parts) { return static_cast<int>(ceil_div(whole, parts)); }

int fewest_uplinks(double links_below, double oversubscription) {
  return static_cast<int>(
      std::clamp<double>(std::ceil(links_below / oversubscription - 1e-9), 1, most_parallel_links));
}

class TreeSearch {
 public:
  explicit TreeSearch(const TreeDemand& demand) : demand_(demand) {}

  std::optional<FatTreeShape> run() {
    if (!demand_.tiers && !demand_.nodes_per_leaf && !demand_.spines && !demand_.nodes_per_pod)
      try_one_switch();
    for (const int tiers : {2, 3}) {
      if (!best_ && demand_.tiers.value_or(demand_.nodes_per_pod ? 3 : tiers) == tiers) try_leaves(tiers);
    }
    if (best_) best_->ports = std::max(demand_.upper_ports, best_->tier_ports().front().ports);
    return best_;
  }

 private:
  int ports_to_sites(const FatTreeShape& shape) const {
    return ports_to_other_sites(shape, demand_.planes, demand_.sites);
  }

  void try_one_switch() {
    FatTreeShape shape = demand_.wanted;
    shape.tiers = shape.units = shape.units_per_pod = shape.leaves_per_unit = 1;
    shape.nodes_per_leaf = demand_.nodes;
    shape.ports_per_node = demand_.rails;
    shape.oversubscription = {1, 1};
    if (std::int64_t{demand_.nodes} * demand_.rails + ports_to_sites(shape) <= demand_.leaf_ports)
      best_ = shape;
  }

  void try_leaves(int tiers) {
    FatTreeShape shape = demand_.wanted;
    shape.tiers = tiers;
    const int most =
        demand_.nodes_per_leaf.value_or(std::min(demand_.nodes, demand_.leaf_ports / shape.ports_per_node));
    for (int nodes = most; nodes >= demand_.nodes_per_leaf.value_or(1); --nodes) {
      if (demand_.nodes_per_pod.value_or(nodes) % nodes != 0) continue;
      shape.nodes_per_leaf = nodes;
      shape.units = shape.units_per_pod = divide_up(demand_.nodes, nodes);
      if (best_ && shape.leaves() > best_->switches()) return;
      try_spines(shape);
    }
  }

  void try_spines(FatTreeShape shape) {
    const double below = demand_.links_a_node * shape.nodes_per_leaf;
    const int fewest = fewest_uplinks(below, demand_.wanted.oversubscription[0]);
    const std::int64_t room = demand_.leaf_ports - std::int64_t{shape.nodes_per_leaf} * shape.ports_per_node;
    for (int spines = demand_.spines.value_or(1); spines <= demand_.spines.value_or(fewest) && fewest <= room;
         ++spines) {
      shape.spines_per_pod = spines;
      shape.links_per_spine = divide_up(fewest, spines);
      if (shape.uplinks() > room) continue;
      shape.oversubscription[0] = below / shape.uplinks();
      if (shape.tiers == 3) {
        try_pods(shape);
      } else if (std::int64_t{shape.leaves()} * shape.links_per_spine + ports_to_sites(shape) <=
                 demand_.upper_ports) {
        shape.oversubscription[1] = 1;
        consider(shape);
      }
    }
  }

  void try_pods(FatTreeShape shape) {
    const int links_a_unit = shape.leaves_per_unit * shape.links_per_spine;  // into one spine
    const int stated = demand_.nodes_per_pod.value_or(0) / shape.nodes_per_leaf;
    const int most = std::min(stated > 0 ? stated : shape.units, demand_.upper_ports / links_a_unit);
    for (int units = most; units >= std::max(stated, 1); --units) {
      shape.units_per_pod = units;
      if (shape.pods() > demand_.upper_ports) return;
      const int below = units * links_a_unit;
      const int fewest = fewest_uplinks(below, demand_.wanted.oversubscription[1]);
      for (int cores = divide_up(fewest, demand_.upper_ports / shape.pods());
           below + cores <= demand_.upper_ports && cores <= fewest; ++cores) {
        shape.cores_per_row = cores;
        shape.links_per_core = divide_up(fewest, cores);
        if (below + shape.spine_uplinks() > demand_.upper_ports ||
            shape.pods() * shape.links_per_core + ports_to_sites(shape) > demand_.upper_ports)
          continue;
        shape.oversubscription[1] = 1.0 * below / shape.spine_uplinks();
        consider(shape);
        break;
      }
    }
  }

  void consider(const FatTreeShape& shape) {
    const auto size = [](const FatTreeShape& of) { return std::tuple(of.switches(), of.links()); };
    if (!best_ || size(shape) < size(*best_)) best_ = shape;
  }

  const TreeDemand& demand_;
  std::optional<FatTreeShape> best_;
};

/// Between a number for which `change` gives a tree and one for which it does not, the last that does.
template <class Change>
std::optional<int> bisect(TreeDemand demand, int works, int fails, Change change) {
  const auto can_be_built = [&](int number) {
    change(demand, number);
    return smallest_tree(demand).has_value();
  };
  if (!can_be_built(works)) return std::nullopt;
  while (std::abs(works - fails) > 1) {
    const int middle = std::midpoint(works, fails);
    (can_be_built(middle) ? works : fails) = middle;
  }
  return works;
}

}  // namespace

std::optional<FatTreeShape> smallest_tree(const TreeDemand& demand) { return TreeSearch(demand).run(); }

std::vector<std::string> nearest_trees(const TreeDemand& demand) {
  std::vector<std::string> found;
  const auto without = [&](std::optional<int> TreeDemand::*key, std::string_view name, const auto& derived) {
    TreeDemand looser = demand;
    (looser.*key).reset();
    if (const auto tree = demand.*key ? smallest_tree(looser) : std::nullopt)
      found.push_back(fmt::format("{}: {}", name, derived(*tree)));
  };
  without(&TreeDemand::tiers, "tiers", [](const FatTreeShape& tree) { return tree.tiers; });
  without(&TreeDemand::nodes_per_leaf, "nodes_per_leaf",
          [](const FatTreeShape& tree) { return tree.nodes_per_leaf; });
  without(&TreeDemand::spines, "spines", [](const FatTreeShape& tree) { return tree.spines_per_pod; });
  without(&TreeDemand::nodes_per_pod, "nodes_per_pod",
          [](const FatTreeShape& tree) { return tree.units_per_pod * tree.nodes_per_leaf; });

  if (const auto nodes =
          bisect(demand, 1, demand.nodes, [](TreeDemand& other, int count) { other.nodes = count; }))
    found.push_back(fmt::format("nodes: {}", *nodes * demand.sites.count));
  const auto with_links = [](TreeDemand& other, int count) { other.sites.links = count * other.planes; };
  if (const auto links = demand.sites.count > 1
                             ? bisect(demand, 1, demand.sites.links / demand.planes, with_links)
                             : std::nullopt)
    found.push_back(fmt::format("sites.links: {}", *links * demand.planes));
  const auto with_ports = [](TreeDemand& other, int count) { other.leaf_ports = other.upper_ports = count; };
  if (const auto ports = bisect(demand, most_ports_of_a_chassis, demand.leaf_ports, with_ports))
    found.push_back(fmt::format("ports: {}", *ports));
  return found;
}

}  // namespace collsim::inline hardware

#include "sim/timing/transport/sharp_trees.hpp"

#include <algorithm>

#include "model/nccl/hop.hpp"
#include "sim/timing/fabric_links.hpp"

namespace collsim::inline timing {

SharpTrees::Climb SharpTrees::climb(const Connection& connection, double efficiency) {
  const Fabric* fabric = hardware_.system().cluster().fabric.get();
  if (fabric == nullptr) return {};
  const Collective collective = schedule_.call().collective;
  const std::vector<Tree>& trees = trees_of(connection);
  const Ports ports = ports_of(connection);
  Climb climb;
  for (std::size_t port = 0; port < trees.size(); ++port) {
    const auto& branches = trees[port].branches.at(fabric->leaf_of(endpoint(connection.from, ports, port)));
    FabricPath path{.switches = 1 + static_cast<int>(branches.size())};
    for (const AggregationTree::Branch& branch : branches) path.on_cables += branch.latency;
    climb.detour = std::max(climb.detour, detour_of(hardware_.system(), path));
    for (const AggregationTree::Branch& branch : branches) {
      const double part =
          1 / static_cast<double>(trees.size() * trees[port].simulated_below.at(branch.link.from));
      // The members' pieces of an all-gather go up side by side, and those of a reduce-scatter come down so.
      const double up = part * (collective == Collective::all_gather ? branch.members : 1);
      const double down = part * (collective == Collective::reduce_scatter ? branch.members : 1);
      const auto cross = [&](const FabricLink& link, Rate rate) {
        hardware_.cross_fabric_link(climb.up, link, rate, up, efficiency);
        hardware_.cross_fabric_link(climb.down, {link.to, link.from, link.link}, rate, down, efficiency);
      };
      cross(branch.link, branch.rate);
      // Adaptive routing's traffic is counted by pools, so that is where the tree meets it.
      if (branch.pool) cross(branch.pool->first, branch.pool->second);
    }
  }
  return climb;
}

const std::vector<SharpTrees::Tree>& SharpTrees::trees_of(const Connection& connection) {
  const std::vector<Tree>*& known = by_channel_and_rail_[{connection.channel, connection.rail}];
  if (known != nullptr) return *known;
  Members members;
  for (const Connection& other : schedule_.connections()) {
    if (other.kind == connection.kind && other.channel == connection.channel && other.rail == connection.rail)
      members.emplace(other.from, ports_of(other));
  }
  std::vector<Tree>& trees = trees_[members];
  while (trees.size() < members.begin()->second.size()) trees.push_back(grow(members, trees.size()));
  known = &trees;
  return trees;
}

SharpTrees::Tree SharpTrees::grow(const Members& members, std::size_t port) const {
  const Layout& layout = hardware_.system().layout();
  const Fabric& fabric = *hardware_.system().cluster().fabric;
  // The tree also joins the machines that the simulated ones stand for.
  const std::optional<int>& period = hardware_.folding().period();
  const int stride = period ? *period * layout.ranks_per_machine() : layout.ranks();
  std::vector<Endpoint> all;
  for (const auto& [first, ports] : members) {
    for (int rank = first; rank < layout.ranks(); rank += stride) all.push_back(endpoint(rank, ports, port));
  }
  const AggregationTree whole(fabric, all);
  Tree tree;
  for (const auto& [rank, ports] : members) {
    const auto [entry, is_new] = tree.branches.try_emplace(fabric.leaf_of(endpoint(rank, ports, port)));
    if (is_new) entry->second = whole.climb(entry->first);
    for (const AggregationTree::Branch& branch : entry->second) ++tree.simulated_below[branch.link.from];
  }
  return tree;
}

SharpTrees::Ports SharpTrees::ports_of(const Connection& connection) const {
  const Plan& plan = hardware_.system().plan();
  return plan.hop(schedule_.choice().algorithm, connection.channel, connection.from, connection.to)
      .send.ports;
}

Endpoint SharpTrees::endpoint(int rank, const Ports& ports, std::size_t port) const {
  return hardware_.endpoint_of({hardware_.system().plan().machine_of(rank), ports[port % ports.size()]});
}

}  // namespace collsim::inline timing

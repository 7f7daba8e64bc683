#include "model/hardware/aggregation_tree.hpp"

#include <algorithm>
#include <utility>

#include "model/hardware/link_table.hpp"
#include "model/hardware/live_ways.hpp"

namespace collsim::inline hardware {

AggregationTree::AggregationTree(const Fabric& fabric, std::span<const Endpoint> members) : fabric_(fabric) {
  std::vector<SwitchId> leaves;
  std::map<SwitchId, int> members_on;
  for (const Endpoint member : members) {
    const SwitchId leaf = fabric.leaf_of(member);
    if (members_on[leaf]++ == 0) leaves.push_back(leaf);
  }
  for (const SwitchId leaf : leaves) LiveWays(fabric).require_path(leaf, leaves.front());

  // The static routes to one destination form a tree, and those to the next take other links. So the trees of
  // rails and of jobs keep apart. A detour round a dead link adds switches, which another tree may not need.
  const int destination = fabric.switches().destination_of(members.front());
  exits_ = join(leaves, destination);
  if (fabric.links().has_dead_links()) {
    const int trees = fabric.switches().count_ways(leaves.back(), leaves.front());
    for (int other = 1; other < trees; ++other) {
      if (Exits exits = join(leaves, destination + other); exits.size() < exits_.size())
        exits_ = std::move(exits);
    }
  }
  move_root_to_centre(leaves);
  for (const SwitchId leaf : leaves) {
    for (const SwitchId id : way_to_root(leaf)) members_below_[id] += members_on[leaf];
  }
}

AggregationTree::Exits AggregationTree::join(const std::vector<SwitchId>& leaves, int destination) const {
  const LiveWays ways(fabric_);
  Exits exits;
  for (SwitchId at : leaves) {
    while (at != leaves.front() && !exits.contains(at))
      at = exits.emplace(at, ways.static_way(at, leaves.front(), destination)).first->second.to;
  }
  return exits;
}

void AggregationTree::move_root_to_centre(const std::vector<SwitchId>& leaves) {
  for (SwitchId root = leaves.front(); !exits_.empty();) {
    std::map<SwitchId, int> depths{{root, 0}};  // of the farthest leaf behind each of the root's neighbours
    for (const SwitchId leaf : leaves) {
      const std::vector<SwitchId> way = way_to_root(leaf);
      if (leaf == root) continue;
      int& depth = depths[way[way.size() - 2]];
      depth = std::max(depth, static_cast<int>(way.size()) - 1);
    }
    const auto by_depth = [](const auto& entry) { return entry.second; };
    const auto deepest = depths.extract(std::ranges::max_element(depths, {}, by_depth));
    if (deepest.mapped() < std::ranges::max_element(depths, {}, by_depth)->second + 2) return;
    // The link that turns round keeps its number, since both directions are alike.
    Egress turned = exits_.extract(deepest.key()).mapped();
    turned.to = deepest.key();
    exits_.emplace(std::exchange(root, turned.to), turned);
  }
}

std::vector<SwitchId> AggregationTree::way_to_root(SwitchId from) const {
  std::vector<SwitchId> way{from};
  while (exits_.contains(way.back())) way.push_back(exits_.at(way.back()).to);
  return way;
}

std::vector<AggregationTree::Branch> AggregationTree::climb(SwitchId leaf) const {
  const LinkTable& links = fabric_.links();
  std::vector<Branch> branches;
  for (SwitchId at = leaf; exits_.contains(at); at = exits_.at(at).to) {
    const Egress& exit = exits_.at(at);
    branches.push_back({{at, exit.to, links.link(exit.link).link},
                        links.rate(exit.link),
                        exit.latency,
                        members_below_.at(at)});
    if (fabric_.routing() != Routing::adaptive) continue;
    const LinkNumber pooled = links.between_pools(at, exit.to);
    branches.back().pool.emplace(links.link(pooled), links.rate(pooled));
  }
  return branches;
}

}  // namespace collsim::inline hardware

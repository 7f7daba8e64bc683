#include "model/hardware/import/ib_trunks.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace collsim::inline hardware {
namespace {

using IbNeighbours = std::vector<std::vector<int>>;

struct IbWalk {
  std::vector<int> order;  // the nearest first
  std::vector<std::optional<int>> hops;
};

IbWalk walk_from(std::vector<int> starts, const IbNeighbours& neighbours) {
  IbWalk walk{std::move(starts), std::vector<std::optional<int>>(neighbours.size())};
  for (const int start : walk.order) walk.hops[start] = 0;
  for (std::size_t next = 0; next < walk.order.size(); ++next) {
    const int id = walk.order[next];
    for (const int neighbour : neighbours[id]) {
      if (walk.hops[neighbour]) continue;
      walk.hops[neighbour] = walk.hops[id].value() + 1;
      walk.order.push_back(neighbour);
    }
  }
  return walk;
}

/// Which switches lie on a shortest path between two leaves. Those of the storage do not.
std::vector<bool> find_crossed(const std::vector<int>& leaves, const std::vector<bool>& is_leaf,
                               const IbNeighbours& neighbours) {
  std::vector<bool> crossed = is_leaf;
  for (const int leaf : leaves) {
    const IbWalk walk = walk_from({leaf}, neighbours);
    std::vector<bool> leads_on = is_leaf;
    for (auto id = walk.order.rbegin(); id != walk.order.rend(); ++id) {
      const auto is_next = [&](int other) { return leads_on[other] && walk.hops[other] > walk.hops[*id]; };
      if (!is_leaf[*id] && std::ranges::any_of(neighbours[*id], is_next)) leads_on[*id] = crossed[*id] = true;
    }
  }
  return crossed;
}

}  // namespace

std::vector<IbTieredSwitch> find_ib_trunks(const IbDump& dump, const std::vector<bool>& is_leaf) {
  std::map<std::pair<int, int>, std::vector<IbLink>> pairs;
  for (const IbDump::Cable& cable : dump.cables) pairs[{cable.one, cable.other}].push_back(cable);
  IbNeighbours neighbours(is_leaf.size());
  for (const auto& [ends, links] : pairs) {
    neighbours[ends.first].push_back(ends.second);
    neighbours[ends.second].push_back(ends.first);
  }
  std::vector<int> leaves;
  for (int id = 0; id < std::ssize(is_leaf); ++id) {
    if (is_leaf[id]) leaves.push_back(id);
  }
  const std::vector<bool> crossed = find_crossed(leaves, is_leaf, neighbours);
  const IbWalk upwards = walk_from(leaves, neighbours);

  std::vector<IbTieredSwitch> switches(is_leaf.size());
  for (const int id : upwards.order) {
    if (crossed[id]) switches[id].tier = upwards.hops[id];
  }
  std::map<std::optional<int>, std::vector<IbLink>> by_tier;
  std::vector<std::vector<IbLink>> by_switch(switches.size());
  for (auto& [ends, links] : pairs) {
    auto [upper, lower] = ends;
    if (!crossed[upper] || !crossed[lower]) continue;
    if (switches[upper].tier < switches[lower].tier) std::swap(upper, lower);
    for (std::vector<IbLink>* peers : {&by_tier[switches[upper].tier], &by_switch[upper]})
      peers->insert(peers->end(), links.begin(), links.end());
    std::ranges::stable_sort(links, std::greater(), [](const IbLink& link) { return link.mode.rate(); });
    switches[upper].below.push_back({lower, std::move(links)});
  }
  std::map<std::optional<int>, Rate> usual;
  for (const auto& [tier, links] : by_tier) usual[tier] = usual_ib_rate(links);
  // A switch may be of a later generation than the rest of its tier.
  for (std::size_t id = 0; id < switches.size(); ++id)
    switches[id].healthy = std::max(usual[switches[id].tier], usual_ib_rate(by_switch[id]));
  return switches;
}

}  // namespace collsim::inline hardware

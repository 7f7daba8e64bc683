#include "model/hardware/fat_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "model/base/unit_text.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {

std::vector<TierPorts> FatTreeShape::tier_ports(int more_on_top) const {
  const auto total = [&](int tier, std::int64_t neighbours, int links_to_each, int up) {
    const std::int64_t all = neighbours * links_to_each + up + (tier == tiers ? more_on_top : 0);
    return static_cast<int>(std::min<std::int64_t>(all, std::numeric_limits<int>::max()));
  };
  const int spines = pods() * spines_per_pod;
  std::vector<TierPorts> found{
      {"leaf", total(1, nodes_per_leaf, ports_per_node, uplinks()), leaves(), leaves() * uplinks()},
      {"spine",
       total(2, std::int64_t{std::min(units_per_pod, units)} * leaves_per_unit, links_per_spine,
             spine_uplinks()),
       spines, spines * spine_uplinks()},
      {"core", total(3, pods(), links_per_core, 0), spines_per_pod * cores_per_row}};
  found.resize(tiers);
  return found;
}

FatTree::FatTree(const FatTreeShape& shape)
    : shape_(shape),
      leaves_per_pod_(shape.units_per_pod * shape.leaves_per_unit),
      pods_(shape.pods()),
      first_spine_(shape.leaves()),
      first_core_(first_spine_ + pods_ * shape.spines_per_pod) {
  seats_.reserve(shape.switches() + 1);
  LinkNumber next = 0;
  const auto add = [&](int pod, int index, int links) {
    seats_.push_back({pod, index, std::exchange(next, next + links)});
  };
  for (SwitchId leaf = 0; leaf < first_spine_; ++leaf)
    add(leaf / leaves_per_pod_, leaf % leaves_per_pod_, shape.uplinks());
  for (int pod = 0; pod < pods_; ++pod) {
    for (int row = 0; row < shape.spines_per_pod; ++row)
      add(pod, row, leaves_of(pod) * shape.links_per_spine + shape.spine_uplinks());
  }
  for (int index = 0; index < shape.spines_per_pod * shape.cores_per_row; ++index)
    add(0, index / shape.cores_per_row, pods_ * shape.links_per_core);
  add(0, 0, 0);
}

std::string FatTree::name(SwitchId id) const {
  if (is_leaf(id)) return fmt::format("leaf{}", id);
  return is_core(id) ? fmt::format("core{}", id - first_core_) : fmt::format("spine{}", id - first_spine_);
}

std::vector<Trunk> FatTree::trunks(SwitchId id) const {
  std::vector<Trunk> found;
  LinkNumber next = first_link(id);
  const auto add = [&](SwitchId first, int number, int stride, int links) {
    for (int i = 0; i < number; ++i)
      found.push_back(
          {first + i * stride, links, shape_.speed, std::exchange(next, next + links), shape_.latency});
  };
  if (is_leaf(id)) {
    add(spine(pod_of(id), 0), shape_.spines_per_pod, 1, shape_.links_per_spine);
  } else if (is_core(id)) {
    add(spine(0, row_of(id)), pods_, shape_.spines_per_pod, shape_.links_per_core);
  } else {
    add(pod_of(id) * leaves_per_pod_, leaves_of(pod_of(id)), 1, shape_.links_per_spine);
    add(core(row_of(id), 0), shape_.cores_per_row, 1, shape_.links_per_core);
  }
  return found;
}

std::optional<SwitchId> FatTree::leaf_of(Endpoint port) const {
  return port.node / shape_.nodes_per_leaf * shape_.leaves_per_unit + port.rail % shape_.leaves_per_unit;
}

int FatTree::count_ways(SwitchId from, SwitchId leaf) const {
  if (is_leaf(from)) return shape_.uplinks();
  if (is_core(from)) return shape_.links_per_core;
  return pod_of(from) == pod_of(leaf) ? shape_.links_per_spine : shape_.spine_uplinks();
}

Egress FatTree::way(SwitchId from, SwitchId leaf, int index) const {
  if (is_core(from))
    return egress(spine(pod_of(leaf), row_of(from)),
                  first_link(from) + pod_of(leaf) * shape_.links_per_core + index);
  if (is_leaf(from) || pod_of(from) != pod_of(leaf)) return way_up(from, index);
  return egress(leaf, first_link(from) + seats_[leaf].index * shape_.links_per_spine + index);
}

Egress FatTree::way_up(SwitchId from, int index) const {
  if (is_leaf(from))
    return egress(spine(pod_of(from), index / shape_.links_per_spine), first_link(from) + index);
  return egress(core(row_of(from), index / shape_.links_per_core),
                first_link(from + 1) - shape_.spine_uplinks() + index);
}

std::optional<Egress> FatTree::drawn_way(SwitchId from, SwitchId leaf, std::uint64_t draw) const {
  const auto ways = static_cast<std::uint64_t>(count_ways(from, leaf));
  // A division would take longer than all the rest, and most counts are powers of two.
  return way(from, leaf, static_cast<int>((ways & (ways - 1)) == 0 ? draw & (ways - 1) : draw % ways));
}

int FatTree::destination_of(Endpoint port) const {
  const int on_leaf =
      port.node % shape_.nodes_per_leaf * shape_.ports_per_node + port.rail / shape_.leaves_per_unit;
  return leaf_of(port).value() * shape_.nodes_per_leaf * shape_.ports_per_node + on_leaf;
}

int FatTree::dealt_index(SwitchId from, SwitchId leaf, int destination) const {
  const auto deal = [](int turn, int neighbours, int links) {
    return turn % neighbours * links + turn / neighbours % links;
  };
  if (is_leaf(from)) return deal(destination, shape_.spines_per_pod, shape_.links_per_spine);
  const int round = destination / shape_.spines_per_pod;
  if (is_core(from)) return round / shape_.cores_per_row % shape_.links_per_core;
  if (pod_of(from) == pod_of(leaf)) return round % shape_.links_per_spine;
  return deal(round, shape_.cores_per_row, shape_.links_per_core);
}

std::optional<int> FatTree::place_on_top(SwitchId id) const {
  if (shape_.tiers == 3)
    return is_core(id) ? std::optional((id - core(row_of(id), 0)) * shape_.spines_per_pod + row_of(id))
                       : std::nullopt;
  return shape_.tiers == 1 || !is_leaf(id) ? std::optional(row_of(id)) : std::nullopt;
}

int FatTree::count_ways_up(SwitchId from, int places) const {
  if (is_leaf(from)) return std::min(places, shape_.spines_per_pod) * shape_.links_per_spine;
  return static_cast<int>(ceil_div(std::max(places - row_of(from), 0), shape_.spines_per_pod)) *
         shape_.links_per_core;
}

SwitchId FatTree::pool_of(SwitchId id) const {
  return is_leaf(id) ? id : is_core(id) ? first_core_ : spine(pod_of(id), 0);
}

std::string FatTree::pool_name(SwitchId id) const {
  if (is_leaf(id)) return name(id);
  if (is_core(id)) return "cores";
  return pods_ == 1 ? "spines" : fmt::format("spines of pod {}", pod_of(id));
}

std::pair<int, int> FatTree::scatter_key(int node) const {
  const int unit = node / shape_.nodes_per_leaf;
  return {node % shape_.nodes_per_leaf, unit % shape_.units_per_pod * pods_ + unit / shape_.units_per_pod};
}

std::vector<Tier> FatTree::tiers() const {
  const auto [at_leaves, at_spines] = shape_.oversubscription;
  std::vector<Tier> found{{shape_.nodes_per_leaf, at_leaves}};
  if (shape_.tiers == 3) found.push_back({nodes_per_pod(), at_leaves * at_spines});
  return found;
}

std::string FatTree::summary() const {
  if (shape_.tiers == 1) return "single switch";
  const auto [at_leaves, at_spines] = shape_.oversubscription;
  return fmt::format("{}-tier {} fat tree, {:.3g}:1{}", shape_.tiers,
                     shape_.cabling == Cabling::rail ? "rail-optimised" : "top-of-rack", at_leaves,
                     at_spines == 1 ? "" : fmt::format(" and {:.3g}:1", at_spines));
}

std::string FatTree::span(SwitchId first, SwitchId end) const {
  return end - first == 1 ? name(first) : name(first) + " to " + name(end - 1);
}

std::string FatTree::details() const {
  const std::string nodes = count_of(shape_.nodes_per_leaf, "node");
  if (shape_.tiers == 1) return fmt::format("  {}: all ports of {}\n", name(0), nodes);
  const int rails = shape_.leaves_per_unit;
  std::string text = fmt::format("  {}: {} of {} on each, and {} of {} up\n", span(0, first_spine_),
                                 shape_.cabling == Cabling::rail ? "one port" : "all ports", nodes,
                                 count_of(shape_.uplinks(), "link"), to_bit_string(shape_.speed));
  text += rails > 1 ? fmt::format("    port p of node n is on leaf {} x (n / {}) + p\n", rails,
                                  shape_.nodes_per_leaf)
                    : fmt::format("    node n is on leaf n / {}\n", shape_.nodes_per_leaf);
  text += fmt::format("  {}: {} to each leaf", span(first_spine_, first_core_),
                      count_of(shape_.links_per_spine, "link"));
  if (shape_.tiers == 3) {
    text += fmt::format(" of its pod, and {} up\n    {} of {}, with {} each\n  {}: {} to each pod",
                        count_of(shape_.spine_uplinks(), "link"), count_of(pods_, "pod"),
                        count_of(nodes_per_pod(), "node"), count_of(shape_.spines_per_pod, "spine"),
                        span(first_core_, count()), count_of(shape_.links_per_core, "link"));
  }
  if (shape_.latency > Time()) text += "\n  each link between them adds " + to_string(shape_.latency);
  return text + "\n";
}

std::string FatTree::to_yaml() const {
  const auto [at_leaves, at_spines] = shape_.oversubscription;
  std::string text = fmt::format("  speed: {}\n", exact_bits(shape_.speed));
  if (shape_.ports) text += fmt::format("  ports: {}\n", *shape_.ports);
  if (shape_.tiers == 1) return text;
  if (shape_.latency > Time()) text += fmt::format("  latency: {}\n", to_string(shape_.latency));
  text += fmt::format("  tiers: {}\n  wiring: {}\n  nodes_per_leaf: {}\n  spines: {}\n", shape_.tiers,
                      cabling_names.at(static_cast<std::size_t>(shape_.cabling)), shape_.nodes_per_leaf,
                      shape_.spines_per_pod);
  if (shape_.tiers == 2) return text + fmt::format("  oversubscription: {}\n", at_leaves);
  return text + fmt::format("  nodes_per_pod: {}\n  oversubscription: [{}, {}]\n", nodes_per_pod(), at_leaves,
                            at_spines);
}

}  // namespace collsim::inline hardware

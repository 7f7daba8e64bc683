// A fat tree of two or three tiers. Every link follows from a few numbers, so none is stored.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "model/base/unit_text.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/switches.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int most_switches = 1 << 22;

/// A unit is the nodes under one leaf: it has a leaf for each rail, or one for them all. Each leaf of a pod
/// has links to each of the pod's spines. With three tiers, the n-th spines of all pods share a plane of
/// cores.
struct FatTreeShape {
  int tiers = 2;
  Cabling cabling = Cabling::rail;
  int nodes_per_leaf = 0;
  int units = 0;
  int leaves_per_unit = 1;
  int ports_per_node = 1;  // on one leaf
  int units_per_pod = 0;
  int spines_per_pod = 0;
  int links_per_spine = 1;  // from each leaf
  int cores_per_plane = 0;
  Rate speed;
  std::array<double, 2> oversubscription{1, 1};  // of the leaves and of the spines, as built
};

/// Leaves come first, then spines, then cores.
class FatTree final : public Switches {
 public:
  explicit FatTree(const FatTreeShape& shape)
      : shape_(shape),
        leaves_per_pod_(shape.units_per_pod * shape.leaves_per_unit),
        pods_(static_cast<int>(ceil_div(shape.units, shape.units_per_pod))),
        first_spine_(shape.units * shape.leaves_per_unit),
        first_core_(first_spine_ + pods_ * shape.spines_per_pod) {
    seats_.reserve(count() + 1);
    LinkNumber next = 0;
    const auto add = [&](int pod, int index, int links) {
      seats_.push_back({pod, index, std::exchange(next, next + links)});
    };
    for (SwitchId leaf = 0; leaf < first_spine_; ++leaf)
      add(leaf / leaves_per_pod_, leaf % leaves_per_pod_, uplinks());
    for (int pod = 0; pod < pods_; ++pod) {
      for (int plane = 0; plane < shape.spines_per_pod; ++plane)
        add(pod, plane, leaves_of(pod) * shape.links_per_spine + shape.cores_per_plane);
    }
    for (SwitchId id = first_core_; id < count(); ++id)
      add(0, (id - first_core_) / shape.cores_per_plane, pods_);
    add(0, 0, 0);
  }

  int count() const override { return first_core_ + shape_.spines_per_pod * shape_.cores_per_plane; }
  bool is_leaf(SwitchId id) const override { return id < first_spine_; }

  std::string name(SwitchId id) const override {
    if (is_leaf(id)) return fmt::format("leaf{}", id);
    return is_core(id) ? fmt::format("core{}", id - first_core_) : fmt::format("spine{}", id - first_spine_);
  }

  std::vector<Trunk> trunks(SwitchId id) const override {
    std::vector<Trunk> found;
    LinkNumber next = first_link(id);
    const auto add = [&](SwitchId first, int number, int stride, int links) {
      for (int i = 0; i < number; ++i)
        found.push_back({first + i * stride, links, shape_.speed, std::exchange(next, next + links)});
    };
    if (is_leaf(id)) {
      add(spine(pod_of(id), 0), shape_.spines_per_pod, 1, shape_.links_per_spine);
    } else if (is_core(id)) {
      add(spine(0, plane_of(id)), pods_, shape_.spines_per_pod, 1);
    } else {
      add(pod_of(id) * leaves_per_pod_, leaves_of(pod_of(id)), 1, shape_.links_per_spine);
      add(core(plane_of(id), 0), shape_.cores_per_plane, 1, 1);
    }
    return found;
  }

  LinkNumber first_link(SwitchId id) const override { return seats_[id].first_link; }

  std::optional<SwitchId> leaf_of(Endpoint port) const override {
    return port.node / shape_.nodes_per_leaf * shape_.leaves_per_unit + port.rail % shape_.leaves_per_unit;
  }

  int count_ways(SwitchId from, SwitchId leaf) const override {
    if (is_leaf(from)) return uplinks();
    if (is_core(from)) return 1;
    return pod_of(from) == pod_of(leaf) ? shape_.links_per_spine : shape_.cores_per_plane;
  }

  Egress way(SwitchId from, SwitchId leaf, int index) const override {
    const LinkNumber first = first_link(from);
    if (is_leaf(from))
      return {spine(pod_of(from), index / shape_.links_per_spine), first + index, shape_.speed};
    if (is_core(from)) return {spine(pod_of(leaf), plane_of(from)), first + pod_of(leaf), shape_.speed};
    if (pod_of(from) == pod_of(leaf))
      return {leaf, first + seats_[leaf].index * shape_.links_per_spine + index, shape_.speed};
    return {core(plane_of(from), index), first_link(from + 1) - shape_.cores_per_plane + index, shape_.speed};
  }

  std::optional<Egress> drawn_way(SwitchId from, SwitchId leaf, std::uint64_t draw) const override {
    const auto ways = static_cast<std::uint64_t>(count_ways(from, leaf));
    // A division would take longer than all the rest, and most counts are powers of two.
    return way(from, leaf, static_cast<int>((ways & (ways - 1)) == 0 ? draw & (ways - 1) : draw % ways));
  }

  /// A packet goes up and then down, and never up again.
  std::shared_ptr<const Switches> rerouted(
      const std::function<bool(SwitchId, const Trunk&)>&) const override {
    return nullptr;
  }

  SwitchId pool_of(SwitchId id) const override {
    return is_leaf(id) ? id : is_core(id) ? first_core_ : spine(pod_of(id), 0);
  }

  std::string pool_name(SwitchId id) const override {
    if (is_leaf(id)) return name(id);
    if (is_core(id)) return "cores";
    return pods_ == 1 ? "spines" : fmt::format("spines of pod {}", pod_of(id));
  }

  std::pair<int, int> scatter_key(int node) const override {
    const int unit = node / shape_.nodes_per_leaf;
    return {node % shape_.nodes_per_leaf, unit % shape_.units_per_pod * pods_ + unit / shape_.units_per_pod};
  }

  std::vector<Tier> tiers() const override {
    const auto [at_leaves, at_spines] = shape_.oversubscription;
    std::vector<Tier> found{{shape_.nodes_per_leaf, at_leaves}};
    if (shape_.tiers == 3) found.push_back({nodes_per_pod(), at_leaves * at_spines});
    return found;
  }

  std::vector<TierPorts> ports() const override {
    const auto total = [](std::int64_t neighbours, int links_to_each, int up) {
      return static_cast<int>(
          std::min<std::int64_t>(neighbours * links_to_each + up, std::numeric_limits<int>::max()));
    };
    std::vector<TierPorts> found{{"leaf", total(shape_.nodes_per_leaf, shape_.ports_per_node, uplinks())},
                                 {"spine", total(std::min(leaves_per_pod_, first_spine_),
                                                 shape_.links_per_spine, shape_.cores_per_plane)}};
    if (shape_.tiers == 3) found.push_back({"core", pods_});
    return found;
  }

  std::string summary() const override {
    const auto [at_leaves, at_spines] = shape_.oversubscription;
    return fmt::format("{}-tier {} fat tree, {:.3g}:1{}", shape_.tiers,
                       shape_.cabling == Cabling::rail ? "rail-optimised" : "top-of-rack", at_leaves,
                       at_spines == 1 ? "" : fmt::format(" and {:.3g}:1", at_spines));
  }

  std::string details() const override {
    const std::string speed = to_bit_string(shape_.speed);
    const int rails = shape_.leaves_per_unit;
    std::string text = fmt::format("  {}: {} on each, and {} of {} up\n", span(0, first_spine_),
                                   fmt::format("{} of {}", rails > 1 ? "one port" : "all ports",
                                               count_of(shape_.nodes_per_leaf, "node")),
                                   count_of(uplinks(), "link"), speed);
    text += rails > 1 ? fmt::format("    port p of node n is on leaf {} x (n / {}) + p\n", rails,
                                    shape_.nodes_per_leaf)
                      : fmt::format("    node n is on leaf n / {}\n", shape_.nodes_per_leaf);
    text += fmt::format("  {}: {} to each leaf", span(first_spine_, first_core_),
                        count_of(shape_.links_per_spine, "link"));
    if (shape_.tiers == 2) return text + "\n";
    return text +
           fmt::format(" of its pod, and {} up\n    {} of {}, with {} each\n  {}: 1 link to each pod\n",
                       count_of(shape_.cores_per_plane, "link"), count_of(pods_, "pod"),
                       count_of(nodes_per_pod(), "node"), count_of(shape_.spines_per_pod, "spine"),
                       span(first_core_, count()));
  }

  std::string to_yaml() const override {
    const auto [at_leaves, at_spines] = shape_.oversubscription;
    const std::string text =
        fmt::format("  tiers: {}\n  wiring: {}\n  nodes_per_leaf: {}\n  spines: {}\n  speed: {}\n",
                    shape_.tiers, cabling_names.at(static_cast<std::size_t>(shape_.cabling)),
                    shape_.nodes_per_leaf, shape_.spines_per_pod, exact_bits(shape_.speed));
    if (shape_.tiers == 2) return text + fmt::format("  oversubscription: {}\n", at_leaves);
    return text + fmt::format("  nodes_per_pod: {}\n  oversubscription: [{}, {}]\n", nodes_per_pod(),
                              at_leaves, at_spines);
  }

 private:
  /// Where a switch stands.
  struct Seat {
    int pod;
    int index;  // of a leaf in its pod, or of another switch's plane
    LinkNumber first_link;
  };

  bool is_core(SwitchId id) const { return id >= first_core_; }
  int uplinks() const { return shape_.spines_per_pod * shape_.links_per_spine; }
  int nodes_per_pod() const { return shape_.units_per_pod * shape_.nodes_per_leaf; }
  SwitchId spine(int pod, int plane) const { return first_spine_ + pod * shape_.spines_per_pod + plane; }
  SwitchId core(int plane, int index) const { return first_core_ + plane * shape_.cores_per_plane + index; }
  int pod_of(SwitchId id) const { return seats_[id].pod; }
  int plane_of(SwitchId id) const { return seats_[id].index; }
  int leaves_of(int pod) const { return std::min(leaves_per_pod_, first_spine_ - pod * leaves_per_pod_); }
  std::string span(SwitchId first, SwitchId end) const {
    return end - first == 1 ? name(first) : name(first) + " to " + name(end - 1);
  }

  FatTreeShape shape_;
  int leaves_per_pod_;
  int pods_;
  SwitchId first_spine_;
  SwitchId first_core_;
  std::vector<Seat> seats_;  // by switch, and one past the last
};

/// The whole number of links up from a switch that has `below` links' worth under it. Mends `ratio` to match.
int count_uplinks(double below, double& ratio, std::string_view tier, const Value& fabric,
                  Warnings& warnings) {
  const double wanted = below / ratio;
  if (wanted > most_parallel_links)
    fabric.fail(fmt::format("a {} would have {:.0f} links up, past the limit of {}", tier, wanted,
                            most_parallel_links));
  const int links = std::max(1, static_cast<int>(std::lround(wanted)));
  if (std::abs(links - wanted) > 1e-6) {
    warnings.add(fabric.where(),
                 fmt::format("{:.3g}:1 would give a {} {:.3g} links up; it gets {}, which is {:.3g}:1", ratio,
                             tier, wanted, links, below / links));
    ratio = below / links;
  }
  return links;
}

void read_ratios(const Value& fabric, FatTreeShape& shape) {
  const Value* ratios = fabric.find("oversubscription");
  if (ratios == nullptr) return;
  if (ratios->items().empty() || std::ssize(ratios->items()) >= shape.tiers)
    ratios->expected("one ratio for the leaves, and with three tiers perhaps a second for the spines");
  std::ranges::transform(ratios->items(), shape.oversubscription.begin(), read_oversubscription);
}

/// Left to the defaults, a tree gets a third tier once no spine that is sold could reach all its leaves.
bool outgrows_two_tiers(const Value& fabric, const FatTreeShape& shape) {
  return !fabric.has("tiers") && !fabric.has("spines") &&
         std::int64_t{shape.units} * shape.leaves_per_unit > most_ports_of_a_chassis;
}

void read_pods(const Fields& fields, FatTreeShape& shape, Warnings& warnings) {
  const Value& fabric = fields.map();
  if (shape.tiers == 3) {
    const int nodes = fields.get<int>("nodes_per_pod");
    if (nodes % shape.nodes_per_leaf != 0)
      fields.at("nodes_per_pod")
          .expected(fmt::format("a multiple of nodes_per_leaf, which is {}", shape.nodes_per_leaf));
    shape.units_per_pod = nodes / shape.nodes_per_leaf;
  } else if (const Value* pod = fabric.find("nodes_per_pod")) {
    pod->fail("only a tree of three tiers has pods");
  } else if (outgrows_two_tiers(fabric, shape)) {
    constexpr int leaves_per_pod = 64;  // half of a spine of 128 ports
    shape.tiers = 3;
    shape.units_per_pod = std::max(1, leaves_per_pod / shape.leaves_per_unit);
  } else {
    shape.units_per_pod = shape.units;
    return;
  }
  const double below = 1.0 * shape.units_per_pod * shape.leaves_per_unit * shape.links_per_spine;
  shape.cores_per_plane = count_uplinks(below, shape.oversubscription[1], "spine", fabric, warnings);
}

}  // namespace

std::shared_ptr<const Switches> read_fat_tree(const Value& fabric, const Cluster& cluster,
                                              Warnings& warnings) {
  const NodePorts ports = survey_ports(cluster);
  const Fields fields(fabric, fabric_keys());
  FatTreeShape shape{.nodes_per_leaf = fields.get<int>("nodes_per_leaf")};
  shape.tiers = fields.stated<int>("tiers").value_or(fields.has("nodes_per_pod") ? 3 : 2);
  shape.cabling = fields.get<Cabling>("wiring");
  shape.speed = fields.stated<Rate>("speed").value_or(ports.fastest);
  read_ratios(fabric, shape);
  shape.units = static_cast<int>(ceil_div(cluster.nodes(), shape.nodes_per_leaf));

  Rate from_node = ports.fastest;
  if (shape.cabling == Cabling::rail) {
    shape.leaves_per_unit = ports.rails;
  } else {
    shape.ports_per_node = ports.rails;
    for (int type = 0; type < cluster.type_count(); ++type) {
      const std::vector<Rate> rates = port_rates(cluster.type(type));
      from_node = std::max(from_node, std::accumulate(rates.begin(), rates.end(), Rate()));
    }
  }
  const int uplinks = count_uplinks(ratio(from_node, shape.speed) * shape.nodes_per_leaf,
                                    shape.oversubscription[0], "leaf", fabric, warnings);
  shape.spines_per_pod = fields.stated<int>("spines").value_or(uplinks);
  if (uplinks % shape.spines_per_pod != 0)
    fields.at("spines").expected(
        fmt::format("a number that divides a leaf's {} up", count_of(uplinks, "link")));
  shape.links_per_spine = uplinks / shape.spines_per_pod;
  read_pods(fields, shape, warnings);
  if (shape.spines_per_pod * (ceil_div(shape.units, shape.units_per_pod) + shape.cores_per_plane) >
      most_switches)
    fabric.fail(fmt::format("this tree is past the limit of {} switches", most_switches));
  const auto pods = static_cast<double>(ceil_div(shape.units, shape.units_per_pod));
  check_link_count(1.0 * shape.units * shape.leaves_per_unit * uplinks +
                       pods * shape.spines_per_pod * shape.cores_per_plane,
                   fabric);
  auto tree = std::make_shared<const FatTree>(shape);
  if (const std::optional<std::string> oversized = describe_oversized(tree->ports())) {
    warnings.add(
        fabric.where(),
        *oversized + ". The times are for such switches; nodes_per_leaf and nodes_per_pod make them smaller");
  }
  return tree;
}

}  // namespace collsim::inline hardware

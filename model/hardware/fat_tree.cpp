// A fat tree of two or three tiers. Every link follows from a few numbers, so none is stored.

#include "model/hardware/fat_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "model/base/unit_text.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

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

  int destination_of(Endpoint port) const override {
    const int on_leaf =
        port.node % shape_.nodes_per_leaf * shape_.ports_per_node + port.rail / shape_.leaves_per_unit;
    return *leaf_of(port) * shape_.nodes_per_leaf * shape_.ports_per_node + on_leaf;
  }

  int dealt_index(SwitchId from, SwitchId leaf, int destination) const override {
    const int round = destination / shape_.spines_per_pod;
    if (!is_leaf(from)) return round % count_ways(from, leaf);
    return destination % shape_.spines_per_pod * shape_.links_per_spine + round % shape_.links_per_spine;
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

}  // namespace

std::shared_ptr<const Switches> make_fat_tree(const FatTreeShape& shape) {
  return std::make_shared<const FatTree>(shape);
}

}  // namespace collsim::inline hardware

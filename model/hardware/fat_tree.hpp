#pragma once

#include <array>

#include "model/hardware/keys.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {

/// A unit is the nodes under one leaf: it has a leaf for each rail, or one for them all. Each leaf of a pod
/// has links to each of the pod's spines. With three tiers, the n-th spines of all pods share a row of cores.
/// With one tier, there is only one leaf.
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
  int cores_per_row = 0;
  int links_per_core = 1;  // from each of its spines
  Rate speed;
  Time latency;                                  // of each link between switches
  std::array<double, 2> oversubscription{1, 1};  // of the leaves and of the spines, as built
  std::optional<int> ports;                      // of the switches, if the shape was derived from that

  int leaves() const { return units * leaves_per_unit; }
  int pods() const { return static_cast<int>(ceil_div(units, units_per_pod)); }
  int uplinks() const { return spines_per_pod * links_per_spine; }
  int spine_uplinks() const { return cores_per_row * links_per_core; }
  std::int64_t switches() const { return leaves() + std::int64_t{spines_per_pod} * (pods() + cores_per_row); }
  /// Between its switches.
  std::int64_t links() const {
    return std::int64_t{leaves()} * uplinks() + std::int64_t{pods()} * spines_per_pod * spine_uplinks();
  }
  /// The switches of the top tier.
  int tops() const { return tiers == 1 ? 1 : spines_per_pod * std::max(cores_per_row, 1); }
  /// Each of the top switches has `more_on_top` ports besides.
  std::vector<TierPorts> tier_ports(int more_on_top = 0) const;
};

/// Every link follows from the shape, so none is stored. Leaves come first, then spines, then cores.
class FatTree final : public Switches {
 public:
  explicit FatTree(const FatTreeShape& shape);

  const FatTreeShape& shape() const { return shape_; }
  int count() const override { return static_cast<int>(seats_.size()) - 1; }
  bool is_leaf(SwitchId id) const override { return id < first_spine_; }
  std::string name(SwitchId id) const override;
  std::vector<Trunk> trunks(SwitchId id) const override;
  LinkNumber first_link(SwitchId id) const override { return seats_[id].first_link; }
  std::optional<SwitchId> leaf_of(Endpoint port) const override;

  int count_ways(SwitchId from, SwitchId leaf) const override;
  Egress way(SwitchId from, SwitchId leaf, int index) const override;
  std::optional<Egress> drawn_way(SwitchId from, SwitchId leaf, std::uint64_t draw) const override;
  int destination_of(Endpoint port) const override;
  int dealt_index(SwitchId from, SwitchId leaf, int destination) const override;
  /// A packet goes up and then down, and never up again.
  std::shared_ptr<const Switches> rerouted(
      const std::function<bool(SwitchId, const Trunk&)>& /*is_dead*/) const override {
    return nullptr;
  }

  /// The place of a switch in the top tier, if it is there. Neighbouring places are in different rows.
  std::optional<int> place_on_top(SwitchId id) const;
  /// The links out of a lower switch that lead to the first so many places on top. They are its first ways
  /// up.
  int count_ways_up(SwitchId from, int places) const;
  Egress way_up(SwitchId from, int index) const;

  SwitchId pool_of(SwitchId id) const override;
  std::string pool_name(SwitchId id) const override;
  std::pair<int, int> scatter_key(int node) const override;
  std::vector<Tier> tiers() const override;
  std::vector<TierPorts> ports() const override { return shape_.tier_ports(); }
  Time longest_latency() const override { return shape_.latency; }
  std::string summary() const override;
  std::string details() const override;
  std::string to_yaml() const override;

 private:
  /// Where a switch stands.
  struct Seat {
    int pod;
    int index;  // of a leaf in its pod, or of another switch's row
    LinkNumber first_link;
  };

  bool is_core(SwitchId id) const { return id >= first_core_; }
  int nodes_per_pod() const { return shape_.units_per_pod * shape_.nodes_per_leaf; }
  SwitchId spine(int pod, int row) const { return first_spine_ + pod * shape_.spines_per_pod + row; }
  SwitchId core(int row, int index) const { return first_core_ + row * shape_.cores_per_row + index; }
  int pod_of(SwitchId id) const { return seats_[id].pod; }
  int row_of(SwitchId id) const { return seats_[id].index; }
  int leaves_of(int pod) const { return std::min(leaves_per_pod_, first_spine_ - pod * leaves_per_pod_); }
  Egress egress(SwitchId to, LinkNumber link) const { return {to, link, shape_.speed, shape_.latency}; }
  std::string span(SwitchId first, SwitchId end) const;

  FatTreeShape shape_;
  int leaves_per_pod_;
  int pods_;
  SwitchId first_spine_;
  SwitchId first_core_;
  std::vector<Seat> seats_;  // by switch, and one past the last
};

}  // namespace collsim::inline hardware

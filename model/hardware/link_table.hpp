#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/hardware/fabric.hpp"

namespace collsim::inline hardware {

/// Numbers each direction of each link between switches from 0, so that loads can be summed in an array.
/// Single links come first. With adaptive routing, the links between pools follow.
class LinkTable {
 public:
  LinkTable(std::shared_ptr<const Switches> switches, std::span<const FabricDamage> damage, Routing routing);

  int count() const { return singles_ + static_cast<int>(pooled_.size()); }
  FabricLink link(LinkNumber number) const;
  /// What the link delivers, or all the links between two pools together.
  Rate rate(LinkNumber number) const;

  /// The share of a single link's rate that damage leaves.
  double health(LinkNumber number) const { return is_damaged() && is_hit_[number] ? health_[number] : 1; }
  bool is_damaged() const { return !health_.empty(); }
  bool has_dead_links() const { return has_dead_links_; }

  /// The links from the pool of one switch to that of its neighbour.
  LinkNumber between_pools(SwitchId from, SwitchId to) const;
  /// Leaves are twins if their links lead to the same spines and are as healthy. Families count from 0.
  int family_of(SwitchId leaf) const { return families_[leaf]; }
  int families() const { return family_count_; }
  /// The same pooled link, with a leaf at either end exchanged for its twin.
  LinkNumber exchange(LinkNumber number, SwitchId leaf, SwitchId twin) const {
    const Pooled& pooled = pooled_[number - singles_];
    const int shift = first_pooled_[twin] - first_pooled_[leaf];
    if (pooled.from == leaf) return number + shift;
    return pooled.to == leaf ? singles_ + pooled_[pooled.reverse + shift].reverse : number;
  }

 private:
  struct Pooled {
    SwitchId from;
    SwitchId to;
    int reverse = 0;  // its place in `pooled_`
  };

  void apply(const FabricDamage& damage);
  void number_pooled_links();
  void find_families();
  /// The switch that a single link leaves, and its trunk.
  std::pair<SwitchId, Trunk> trunk_of(LinkNumber number) const;

  std::shared_ptr<const Switches> switches_;
  int singles_;
  std::vector<double> health_;  // empty without damage
  std::vector<bool> is_hit_;    // stays in the cache where `health_` does not
  bool has_dead_links_ = false;
  std::vector<Pooled> pooled_;     // sorted by both ends
  std::vector<int> first_pooled_;  // by switch
  std::vector<int> families_;      // by switch
  int family_count_ = 0;
};

}  // namespace collsim::inline hardware

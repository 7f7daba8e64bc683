#pragma once

#include <cstdint>

#include "model/base/ranges.hpp"
#include "model/hardware/fabric_inventory.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {

class LinkTable;

enum class Routing { ecmp, adaptive, by_destination };
inline constexpr std::array<std::string_view, 3> routing_names{"ecmp", "adaptive", "static"};

/// One direction of a link between two switches, or of all the links between two pools.
struct FabricLink {
  SwitchId from;
  SwitchId to;
  std::optional<int> link;  // of the trunk; none for pools

  auto operator<=>(const FabricLink&) const = default;
};

/// Some links between switches that deliver less than they should, both ways.
struct FabricDamage {
  std::optional<SwitchId> one_end;    // none for every switch
  std::optional<SwitchId> other_end;  // none for every neighbour
  int links = most_parallel_links;    // the first so many of each trunk
  double health = 1;                  // the share of the rate that is left

  bool hits(SwitchId a, SwitchId b, int link) const;
};

/// The switches between the nodes, and how they route; a Router finds the paths. Immutable, and safe to share
/// between threads.
class Fabric {
 public:
  /// Reads a topology's `fabric`, for a cluster that is otherwise complete.
  Fabric(const Value& fabric, const Cluster& cluster, Warnings& warnings, FabricInventory inventory = {});
  Fabric damaged(const std::vector<FabricDamage>& damage) const;

  const Switches& switches() const { return *switches_; }
  const LinkTable& links() const { return *links_; }
  /// The name of each node, if the fabric came from a file that has names.
  const std::vector<std::string>& hosts() const { return inventory_->hosts; }
  /// The name of each rail's HCA, if the fabric came from a dump.
  const std::vector<std::string>& hca_names() const { return inventory_->hca_names; }
  /// What its dump shows to be wrong, whether or not that is simulated.
  const std::vector<FabricDefect>& defects() const { return inventory_->defects; }
  /// Whether a scenario takes them as faults: the key `defects`.
  bool defects_are_faults() const { return defects_are_faults_; }
  Routing routing() const { return routing_; }
  std::string_view routing_name() const { return routing_names.at(static_cast<std::size_t>(routing_)); }
  /// A result stands for so many draws of ECMP, whose seeds count up from the first.
  int draws() const { return routing_ == Routing::ecmp && !draws_are_stated_ ? usual_draws : seeds_; }
  int first_seed() const { return first_seed_; }
  /// Those that the topology asks to have each simulated.
  int seeds() const { return seeds_; }
  /// Whether the topology has `seed` or `seeds`.
  bool draws_are_stated() const { return draws_are_stated_; }
  const Location& where() const { return where_; }

  /// Throws InputError if the port is not plugged in.
  SwitchId leaf_of(Endpoint port) const {
    const std::optional<SwitchId> leaf = switches_->leaf_of(port);
    if (!leaf) refuse_unplugged(port);
    return *leaf;
  }

  /// What the length of the cables adds between two nodes, one way, on one of the shortest paths.
  Time cable_latency(int from_node, int to_node) const;

  /// "leaf0 -> spine3".
  std::string name(const FabricLink& link) const;
  /// "2-tier rail-optimised fat tree, 2:1, ECMP".
  std::string summary() const;
  /// "64 per leaf, 16 per spine", and which of those are larger than any that is sold.
  std::string ports_summary() const;
  std::string to_yaml() const;

 private:
  static constexpr int usual_draws = 15;

  [[noreturn]] void refuse_unplugged(Endpoint port) const;

  std::shared_ptr<const Switches> switches_;
  std::shared_ptr<const LinkTable> links_;
  std::shared_ptr<const FabricInventory> inventory_;
  bool defects_are_faults_ = true;
  Routing routing_;
  int first_seed_ = 1;
  int seeds_ = 1;
  bool draws_are_stated_ = false;
  Location where_;
};

/// Whether the cluster needs more than one usual switch for each rail. It then gets a fat tree unasked.
bool outgrows_one_switch(const Cluster& cluster);
/// Nodes by number or, if the fabric has names for them, by a list of those as Slurm writes it.
IndexRanges read_nodes(const Value& value, const Cluster& cluster);
/// Folds one more number into a hash.
constexpr std::uint64_t mix(std::uint64_t hash, std::int64_t number) {
  // The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
  hash += 0x9e3779b97f4a7c15U * (static_cast<std::uint64_t>(number) + 1);
  hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9U;
  hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111ebU;
  return hash ^ (hash >> 31U);
}
/// The rail of each of a machine's ports, by device.
std::vector<int> find_rails(const Cluster& type);

}  // namespace collsim::inline hardware

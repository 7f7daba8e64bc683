#pragma once

#include <cstdint>

#include "model/base/ranges.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {

enum class Routing { ecmp, adaptive };
inline constexpr std::array<std::string_view, 2> routing_names{"ecmp", "adaptive"};

/// One direction of a link between two switches, or of all the links between two pools.
struct FabricLink {
  SwitchId from;
  SwitchId to;
  std::optional<int> link;  // of the trunk; none for pools

  auto operator<=>(const FabricLink&) const = default;
};

struct FabricLeg {
  FabricLink link;
  Rate rate;         // at which a flow that has the link to itself goes, counting its bytes on other legs too
  double share = 1;  // of the flow's bytes that take this leg
};

struct FabricPath {
  std::vector<FabricLeg> legs;
  int switches = 1;
};

/// Some links between switches that deliver less than they should, both ways.
struct FabricDamage {
  std::optional<SwitchId> one_end;    // none for every switch
  std::optional<SwitchId> other_end;  // none for every neighbour
  int links = most_parallel_links;    // the first so many of each trunk
  double health = 1;                  // the share of the rate that is left

  bool hits(SwitchId a, SwitchId b, int link) const;
};

/// The switches between the nodes, and how they route. Immutable, and safe to share between threads.
class Fabric {
 public:
  /// Reads a topology's `fabric`, for a cluster that is otherwise complete.
  Fabric(const Value& fabric, const Cluster& cluster, Warnings& warnings,
         std::vector<std::string> hosts = {});
  Fabric damaged(std::vector<FabricDamage> damage) const;

  const Switches& switches() const { return *switches_; }
  /// The name of each node, if the fabric came from a file that has names.
  const std::vector<std::string>& hosts() const { return *hosts_; }
  Routing routing() const { return routing_; }
  /// ECMP is tried with so many seeds, counting up from the first.
  int first_seed() const { return first_seed_; }
  int seeds() const { return seeds_; }

  /// Throws InputError if the port is not plugged in.
  SwitchId leaf_of(Endpoint port) const;
  // Both throw InputError if there is no path.
  /// ECMP: each switch hashes the flow onto one of its shortest ways.
  FabricPath hashed_path(SwitchId from, SwitchId to, std::uint64_t flow) const;
  /// Adaptive routing: each switch spreads the flow over its shortest ways, in proportion to their rates.
  FabricPath spread_path(SwitchId from, SwitchId to) const;

  /// "leaf0 -> spine3".
  std::string name(const FabricLink& link) const;
  /// "2-tier rail-optimised fat tree, 2:1, ECMP".
  std::string summary() const;
  /// "64 per leaf, 16 per spine", and which of those are larger than any that is sold.
  std::string ports_summary() const;
  std::string to_yaml() const;

 private:
  double health(SwitchId from, const Egress& way) const;
  bool leads_to(SwitchId leaf, SwitchId from, const Egress& way) const;
  bool reaches(SwitchId leaf, SwitchId from) const;
  void require_path(SwitchId from, SwitchId to) const;

  std::shared_ptr<const Switches> switches_;
  std::shared_ptr<const std::vector<std::string>> hosts_;
  Routing routing_;
  int first_seed_ = 1;
  int seeds_ = 1;
  std::vector<FabricDamage> damage_;
  Location where_;
};

/// Nodes by number or, if the fabric has names for them, by a list of those as Slurm writes it.
IndexRanges read_nodes(const Value& value, const Cluster& cluster);
/// Folds one more number into a hash.
std::uint64_t mix(std::uint64_t hash, std::int64_t number);
/// The rail of each of a machine's ports, by device.
std::vector<int> find_rails(const Cluster& type);

}  // namespace collsim::inline hardware

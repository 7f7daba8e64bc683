#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/hardware/cluster.hpp"
#include "model/hardware/switch_ports.hpp"

namespace collsim::inline hardware {

using SwitchId = int;
/// One direction of a link between switches. See LinkTable.
using LinkNumber = int;

/// A network port of the cluster. Its rail is its place among the ports of its node.
struct Endpoint {
  int node;
  int rail;
};

/// The parallel links from a switch to one neighbour.
struct Trunk {
  SwitchId to;
  int links;
  Rate rate;             // of each, each way
  LinkNumber first = 0;  // the others follow it
  Time latency{};        // of their length, one way
};

/// One way out of a switch: a link of a trunk.
struct Egress {
  SwitchId to;
  LinkNumber link;
  Rate rate;
  Time latency;
};

/// Consecutive nodes whose traffic to all others shares some links up.
struct Tier {
  int nodes;
  double oversubscription;  // the rate of their ports over that of those links
};

/// Equal parts of the nodes, each with switches of its own.
struct Sites {
  int count = 1;
  int links = 0;  // between each two
  Rate speed;
  Time latency;
  std::string distance;  // as stated
};

/// How the switches of a fabric are wired. A leaf is a switch that has nodes on it.
class Switches {
 public:
  virtual ~Switches() = default;

  virtual int count() const = 0;
  virtual std::string name(SwitchId id) const = 0;
  virtual bool is_leaf(SwitchId id) const = 0;
  virtual std::vector<Trunk> trunks(SwitchId id) const = 0;
  /// The links out of a switch have consecutive numbers, in the order of its trunks. Takes `count()` too.
  virtual LinkNumber first_link(SwitchId id) const = 0;
  /// None if the port is not plugged in.
  virtual std::optional<SwitchId> leaf_of(Endpoint port) const = 0;

  /// The links out of a switch that lie on a shortest path to a leaf.
  virtual int count_ways(SwitchId from, SwitchId leaf) const = 0;
  virtual Egress way(SwitchId from, SwitchId leaf, int index) const = 0;
  /// The way whose index is `draw` modulo their count, if there is any.
  virtual std::optional<Egress> drawn_way(SwitchId from, SwitchId leaf, std::uint64_t draw) const = 0;
  /// Numbers the ports leaf by leaf, as static routing takes them.
  virtual int destination_of(Endpoint port) const = 0;
  /// The index of the way that static routing gives a destination. Each switch deals the destinations that
  /// reach it out over its neighbours in turn, and then over the parallel links to each. This is D-mod-k
  /// routing, which OpenSM's fat-tree engine gives a regular tree.
  virtual int dealt_index(SwitchId from, SwitchId leaf, int destination) const = 0;
  /// The same switches, with paths that go round dead trunks. Null if their routing takes no detours.
  virtual std::shared_ptr<const Switches> rerouted(
      const std::function<bool(SwitchId, const Trunk&)>& is_dead) const = 0;

  /// Switches that stand in for each other form a pool, which goes by the first of them.
  virtual SwitchId pool_of(SwitchId id) const = 0;
  virtual std::string pool_name(SwitchId id) const = 0;

  /// Nodes in the order of this key have their neighbours far away.
  virtual std::pair<int, int> scatter_key(int node) const = 0;
  /// Leaves and then pods, if the wiring repeats.
  virtual std::vector<Tier> tiers() const = 0;
  /// From the leaves up.
  virtual std::vector<TierPorts> ports() const = 0;
  /// No link joins two planes. A port is on that of its rail modulo their number.
  virtual int planes() const { return 1; }
  virtual Sites sites() const { return {}; }
  /// Of the link that has most.
  virtual Time longest_latency() const = 0;

  /// "2-tier rail-optimised fat tree, 2:1".
  virtual std::string summary() const = 0;
  /// Lines on what is wired to what.
  virtual std::string details() const = 0;
  /// The keys of `fabric` that read back as these switches, as indented lines.
  virtual std::string to_yaml() const = 0;
};

/// What a fabric's defaults follow from.
struct NodePorts {
  int rails = 0;  // the most ports that a node has
  Rate fastest;
};
NodePorts survey_ports(const Cluster& cluster);
/// The rate of each port of one node of a type, by rail.
std::vector<Rate> port_rates(const Cluster& type);
/// `2` or `2:1`.
double read_oversubscription(const Value& value);

inline constexpr int most_graph_switches = 4096;  // of a graph that is written out
inline constexpr int most_parallel_links = 1 << 16;
/// Throws InputError if a fabric has too many links between its switches to number them.
void check_link_count(double links, const Value& fabric);

std::shared_ptr<const Switches> read_fat_tree(const Value& fabric, const Cluster& cluster,
                                              Warnings& warnings);
std::shared_ptr<const Switches> read_switch_graph(const Value& fabric, const Cluster& cluster,
                                                  Warnings& warnings);

}  // namespace collsim::inline hardware

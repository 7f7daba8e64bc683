#pragma once

#include <map>
#include <vector>

#include "model/hardware/aggregation_tree.hpp"
#include "model/schedule/schedule.hpp"
#include "sim/timing/hardware.hpp"

namespace collsim::inline timing {

/// The links between switches that a schedule's SHARP connections cross. Each link of an aggregation tree
/// carries one sum up and one result down, and each connection below it takes an equal part of that load.
class SharpTrees {
 public:
  struct Climb {
    Route up;
    Route down;
    Time detour;  // to the root
  };

  SharpTrees(Hardware& hardware, const Schedule& schedule) : hardware_(hardware), schedule_(schedule) {}

  /// Has no legs without a fabric, or if the rail's members share a leaf.
  Climb climb(const Connection& connection, double efficiency);

 private:
  using Ports = std::vector<DeviceId>;
  /// The simulated members of a rail: the ports of each rank's NIC.
  using Members = std::map<int, Ports>;

  /// The part of a tree that lies above simulated members.
  struct Tree {
    std::map<SwitchId, std::vector<AggregationTree::Branch>> branches;  // by leaf
    std::map<SwitchId, int> simulated_below;
  };

  /// A fused NIC has a tree for each port.
  const std::vector<Tree>& trees_of(const Connection& connection);
  Tree grow(const Members& members, std::size_t port) const;
  Ports ports_of(const Connection& connection) const;
  Endpoint endpoint(int rank, const Ports& ports, std::size_t port) const;

  Hardware& hardware_;
  const Schedule& schedule_;
  std::map<Members, std::vector<Tree>> trees_;  // which channels on the same NICs share
  std::map<std::pair<int, int>, const std::vector<Tree>*> by_channel_and_rail_;
};

}  // namespace collsim::inline timing

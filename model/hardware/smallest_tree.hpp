// Derives a fat tree from the ports of its switches.

#pragma once

#include "model/hardware/fat_tree.hpp"

namespace collsim::inline hardware {

/// What one plane's tree at one site must do.
struct TreeDemand {
  int nodes = 0;
  int rails = 1;            // ports of a node
  double links_a_node = 1;  // that would carry what a node sends into one leaf
  /// With the cabling, what follows from it, the links' speed and latency, and the most oversubscription.
  FatTreeShape wanted;
  int planes = 1;
  Sites sites;
  int leaf_ports = usual_switch_ports;
  int upper_ports = usual_switch_ports;

  // What is stated of the shape.
  std::optional<int> tiers;
  std::optional<int> nodes_per_leaf;
  std::optional<int> spines;
  std::optional<int> nodes_per_pod;
};

/// Of those with the fewest tiers, the one with the fewest switches, and then links. None if there is no such
/// tree. It may be less oversubscribed than is wanted, where links do not divide evenly.
std::optional<FatTreeShape> smallest_tree(const TreeDemand& demand);

/// The least changes to a demand that cannot be met, each of which would do by itself: "76 ports".
std::vector<std::string> nearest_trees(const TreeDemand& demand);

}  // namespace collsim::inline hardware

#pragma once

#include <array>

#include "model/hardware/keys.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {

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

std::shared_ptr<const Switches> make_fat_tree(const FatTreeShape& shape);

}  // namespace collsim::inline hardware

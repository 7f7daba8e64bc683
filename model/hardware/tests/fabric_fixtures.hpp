#pragma once

#include <string>

#include "model/hardware/tests/topology_fixtures.hpp"

namespace collsim::topology_test {

inline std::string with_fabric(int nodes, const std::string& fabric) {
  return "{preset: hgx-h100, nodes: " + std::to_string(nodes) + ", fabric: " + fabric + "}";
}

inline const std::string three_tiers =
    "{nodes_per_leaf: 4, nodes_per_pod: 8, spines: 2, oversubscription: [1, 2]}";
inline const std::string slurm_tree =
    "{oversubscription: 2, switches: {a: {nodes: 0-1}, b: {nodes: [2, 3]}, s0: {switches: [a, b]}, "
    "s1: {switches: [a, b]}}}";

}  // namespace collsim::topology_test

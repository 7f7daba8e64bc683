#pragma once

#include <optional>
#include <string>

#include "model/topology/cluster.hpp"
#include "model/topology/source.hpp"  // presets()

namespace collsim {

/// Totals over the hosts of one machine.
struct TopologySummary {
  int gpus = 0;
  int nics = 0;  // network ports; an interface listed under several NUMA nodes counts once
  int numa_nodes = 0;
  int hosts = 0;
  std::optional<int> nvlinks_per_gpu;  // none if the GPUs differ
};

TopologySummary summarize(const Cluster& cluster);

/// The devices as a tree with the rate of every link, then the NVLink wiring and the network.
std::string to_tree_text(const Cluster& cluster);
/// A topology file that reads back as the same cluster.
std::string to_yaml(const Cluster& cluster);
/// For Graphviz.
std::string to_dot(const Cluster& cluster);

}  // namespace collsim

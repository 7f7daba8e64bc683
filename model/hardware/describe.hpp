#pragma once

#include <optional>
#include <string>

#include "model/base/ranges.hpp"
#include "model/hardware/cluster.hpp"
#include "model/hardware/source.hpp"  // presets()

namespace collsim::inline hardware {

/// Totals over the hosts of one machine.
struct TopologySummary {
  int gpus = 0;
  int nics = 0;  // network ports; an interface listed under several NUMA nodes counts once
  int numa_nodes = 0;
  int hosts = 0;
  std::optional<int> nvlinks_per_gpu;  // none if the GPUs differ
};

TopologySummary summarize(const Cluster& cluster);
IndexRanges nodes_of_type(const Cluster& cluster, int type);

/// The devices as a tree with the rate of every link, then the NVLink wiring and the network, for each type
/// of node; then the fabric.
std::string to_tree_text(const Cluster& cluster);
/// A topology file that reads back as the same cluster.
std::string to_yaml(const Cluster& cluster);
/// A spelling in bits that reads back as the very same rate.
std::string exact_bits(Rate rate);
/// For Graphviz.
std::string to_dot(const Cluster& cluster);

}  // namespace collsim::inline hardware

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/hardware/import/sketch.hpp"

namespace collsim::inline hardware {

bool looks_like_slurm_topology(std::string_view text);

/// Slurm's topology, of switches or of blocks.
class SlurmTopology {
 public:
  /// `fabric` is a topology's, with a `file`.
  SlurmTopology(const Value& fabric, Warnings& warnings);

  bool is_flat() const { return entries_.empty(); }
  /// In the order of the file. A host's place here is its node's number.
  const std::vector<std::string>& hosts() const { return hosts_; }
  /// A topology's `fabric` with `switches` in place of its `file`, for as many hosts as the cluster has
  /// nodes.
  Value to_fabric(const Value& fabric, const Cluster& cluster, std::vector<TopologyAssumption>& assumed,
                  Warnings& warnings) const;

 private:
  struct Entry {
    std::string name;
    Location where;
    bool is_block = false;
    int first_host = 0;
    int hosts = 0;
    std::vector<std::string> switches;
  };

  void check_blocks(const Cluster& cluster, Warnings& warnings) const;

  Location where_;
  std::vector<Entry> entries_;
  std::vector<std::string> hosts_;
  std::vector<TopologyAssumption> assumed_;
};

}  // namespace collsim::inline hardware

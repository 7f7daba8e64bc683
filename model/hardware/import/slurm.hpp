#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/hardware/import/fabric_file.hpp"

namespace collsim::inline hardware {

bool looks_like_slurm_topology(std::string_view text);

/// Slurm's topology, of switches or of blocks.
class SlurmTopology final : public FabricFile {
 public:
  /// `text` is that of the fabric's `file`.
  SlurmTopology(std::string_view text, const Value& fabric, Warnings& warnings);

  /// In the order of the file. A flat topology has none.
  const std::vector<std::string>& hosts() const override { return hosts_; }
  WrittenFabric write_out(const Value& fabric, const Cluster& cluster, Warnings& warnings) const override;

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

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/hardware/import/sketch.hpp"

namespace collsim::inline hardware {

/// A switch or a block as Slurm writes it, with host lists that are not yet expanded.
struct SlurmRecord {
  std::string name;
  Location where;
  bool is_block = false;
  Value nodes;  // null if it lists none
  Value switches;
};

bool looks_like_slurm_topology(std::string_view text);

/// Reads the topology.conf, topology.yaml or output of `scontrol show topology` that a fabric's `file` names.
/// Of several topologies, it takes the one that the fabric's `topology` names. A flat one has no records.
std::vector<SlurmRecord> read_slurm_records(const Value& fabric, std::vector<TopologyAssumption>& assumed,
                                            Warnings& warnings);

}  // namespace collsim::inline hardware

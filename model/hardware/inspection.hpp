#pragma once

#include <string>
#include <vector>

#include "model/hardware/import/sketch.hpp"
#include "model/hardware/source.hpp"

namespace collsim::inline hardware {

/// A cluster, with what is known of the files that it was imported from.
struct Inspection {
  struct Assumed : TopologyAssumption {
    std::string file;

    bool operator==(const Assumed&) const = default;
  };

  Cluster cluster;
  std::vector<Assumed> assumed;
  /// Of one machine: as its file describes them, unless a key has changed them.
  FileCounts counts;
  std::string obstacle;  // why it cannot be simulated, if so
  std::string log;       // the path of the NCCL log that describes it, if one does
};

/// Reads a topology to be shown. Unlike read_cluster, it gives no warning of what is assumed.
Inspection inspect_cluster(TopologySource source, const Location& where, Warnings& warnings);
/// Makes it ready to be simulated: throws InputError if there is an obstacle, and warns of each assumption
/// that can change a time.
void accept_for_simulation(const Inspection& inspection, Warnings& warnings);

}  // namespace collsim::inline hardware

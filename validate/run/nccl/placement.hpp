#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validate/run/nccl/equipment.hpp"

namespace collsim::run {

/// How the ranks of a job lie on the hardware.
struct Placement {
  struct Seat {
    int rank;  // NCCL's
    int gpu;   // among those that the process sees
  };

  int nodes = 1;
  std::optional<int> gpus_per_node;  // empty if the nodes differ
  bool loopback = false;             // Every node is a rank on one GPU.
  int cores = 0;                     // that the ranks on the first machine may use between them
  std::vector<Seat> seats;           // by the launcher's rank
};

/// Gives each process a GPU, or with `loopback` or a single GPU, all the same one. Ranks are numbered node by
/// node, as the model has them, however the launcher dealt them. Throws if these processes cannot form a job.
Placement place_ranks(const std::vector<Equipment>& processes, bool loopback);

}  // namespace collsim::run

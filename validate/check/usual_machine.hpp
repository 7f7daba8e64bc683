#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validate/logs/nccl_tests.hpp"

namespace collsim::check {

/// A preset, changed by what a log shows of the hardware. What looks like a fault is not taken over.
struct UsualMachine {
  Value topology;
  std::string name;
  int nodes_per_domain = 1;
  bool wired_as_shown = false;
  std::optional<Rate> logged_speed;  // of the fastest RDMA port
  std::optional<int> logged_nics;    // if they are not as many as the preset's
};

/// For a GPU that the catalog has, of which a host uses so many. `linked` says whether they have all their
/// NVLinks to one another, through a switch or the bridges of two cards, and overrules what the log suggests.
UsualMachine usual_machine(const logs::TestRun& run, std::string_view gpu, int gpus,
                           std::optional<bool> linked = {});

/// The GPU's name, from wherever the log has it; empty if nowhere.
std::string gpu_of(const logs::TestRun& run);

/// A GPU with fewer NVLinks than the others of its host.
struct UnlinkedGpu {
  Location where;  // in the matrix or the tree
  int index;
  int links;  // to any one peer
  int usual;  // of the others; 0 if none has any
};

/// Those that a log's file shows, on a board whose GPUs should all be linked.
std::vector<UnlinkedGpu> find_unlinked_gpus(const logs::TestRun& run);

}  // namespace collsim::check

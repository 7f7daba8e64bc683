#pragma once

#include <optional>

namespace collsim::inline reduce {

/// Machines in a row, as a communicator counts its own.
struct MachineWindow {
  int first = 0;
  int count = 0;
};

/// How much of an exchange one simulation has.
struct ExchangeScope {
  /// What the links between switches carry.
  enum class FabricLoad {
    own,     // the simulated machines' traffic
    of_all,  // that much for each of the machines that share a link, with one machine simulated
    none,
  };

  /// The ranks of a node that send to the same node at the same time are taken to wait for each other.
  bool in_teams = false;
  /// These machines stand for all. What leaves them comes back in, on the links by which their true senders
  /// reach them.
  std::optional<MachineWindow> window;
  FabricLoad fabric = FabricLoad::own;
};

}  // namespace collsim::inline reduce

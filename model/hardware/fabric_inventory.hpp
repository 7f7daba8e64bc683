#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {

/// A link that a dump of the fabric shows to be worse than its peers. The topology has it healthy.
struct FabricDefect {
  /// Of a host's link. Between switches, these three are empty.
  std::optional<Endpoint> port;
  std::string host;
  std::string hca;
  /// The HCA's leaf, which is a guess if it is down, or the two switches.
  std::vector<std::string> switches;
  int links = 1;  // so many parallel ones are alike
  Rate rate;      // zero if it is down
  Rate healthy;
  std::string sentence;  // "mlx5_2 of gpu03 at 2x NDR (200Gb/s of 400Gb/s)"
  /// As an entry of a scenario's `faults`. Its place in the dump is no other defect's.
  Value fault;
};

/// What a fabric's file tells besides the wiring. Each part may be empty.
struct FabricInventory {
  std::vector<std::string> hosts;      // by node
  std::vector<std::string> hca_names;  // by rail, as most hosts have them; "" for a port on no switch
  std::vector<FabricDefect> defects;
};

}  // namespace collsim::inline hardware

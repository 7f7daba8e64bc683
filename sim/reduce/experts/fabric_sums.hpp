#pragma once

#include <span>

#include "sim/reduce/experts/crossings.hpp"
#include "sim/reduce/fabric_flows.hpp"
#include "sim/timing/record/record.hpp"

namespace collsim::inline reduce {

/// What a dispatch or a combine asks of the links between switches.
struct FabricSums {
  /// Two ranks of one of the communicators.
  struct Pair {
    const TokenTraffic* traffic;
    int from;
    int to;
  };
  struct Sum {
    double bytes = 0;
    double seconds = 0;
  };

  std::vector<Sum> links;        // by number
  std::optional<Pair> farthest;  // if any pair crosses several switches
  bool sampled = false;          // some of ECMP's flows stood for all
};

/// For a system that has a fabric. `traffic` is that of its communicators.
FabricSums sum_on_fabric(const System& system, std::span<const TokenTraffic> traffic);

/// `list_fabric_flows` for an expert layer.
std::vector<FabricFlow> list_token_flows(const ReducedCall& call);

}  // namespace collsim::inline reduce

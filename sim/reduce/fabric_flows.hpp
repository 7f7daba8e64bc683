#pragma once

#include <cstdint>
#include <vector>

#include "model/hardware/switches.hpp"

namespace collsim::inline reduce {

struct ReducedCall;

/// A queue pair or a socket between two leaves, which ECMP keeps on one path.
struct FabricFlow {
  Endpoint from;
  Endpoint to;
  std::uint64_t hash;
  double bytes;  // in one call
};

/// Of a call on a system that has a fabric. They do not depend on its seed.
std::vector<FabricFlow> list_fabric_flows(const ReducedCall& call);

}  // namespace collsim::inline reduce

#pragma once

#include <cstdint>
#include <vector>

#include "model/hardware/fabric.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

struct ReducedCall;

/// A queue pair or a socket between two leaves, which ECMP keeps on one path.
struct FabricFlow {
  Endpoint from;
  Endpoint to;
  std::uint64_t hash;
  double bytes;  // in one call
};

/// Of a call on a system that has a fabric. They do not depend on its seed. An exchange of very many
/// messages lists none, since its draws are alike.
std::vector<FabricFlow> list_fabric_flows(const ReducedCall& call);
/// Of a call that all of a group's communicators make at once.
std::vector<FabricFlow> list_fabric_flows(const System& job, const CommunicatorGroup& group, const Call& call,
                                          const SimulationOptions& options);

/// The seconds for which each link between switches works in one draw, by its number.
std::vector<double> load_links(const Fabric& fabric, const std::vector<FabricFlow>& flows, int seed);

}  // namespace collsim::inline reduce

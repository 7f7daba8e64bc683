#pragma once

#include <vector>

#include "model/hardware/fabric.hpp"
#include "model/nccl/hop.hpp"
#include "sim/engine/shared_link.hpp"
#include "sim/timing/hardware.hpp"

namespace collsim::inline timing {

/// What a connection asks of the switches between its NICs.
struct FabricUse {
  double load = 1;        // bytes on the wire for each of a message's
  double efficiency = 1;  // the share of a link's rate that those get
  int flows = 1;          // queue pairs or sockets, if their paths can differ
  bool split = false;     // each message over all flows, where else they take messages in turn
  Time detour{};          // at switches past the first, and on the cables between them
};

/// A hash of the ends in the cluster, not of the ranks, so that each job draws its own.
constexpr std::uint64_t hash_connection(int group, int channel, Place from, Place to) {
  return mix(mix(mix(mix(mix(group, channel), from.machine), from.device), to.machine), to.device);
}
/// From a connection's hash to that of its first flow, and from one flow's to the next.
constexpr std::uint64_t hash_next_flow(std::uint64_t hash) { return mix(hash, 0); }
/// The queue pairs or sockets of a connection over the network, which ECMP hashes each by itself.
int flows_a_connection(const Plan& plan);

/// Calls `visit(flow, out, in, hash)` for each flow of a connection between two GPUs, and each pair of ports
/// that fused NICs give it.
template <class Visit>
void for_each_flow(int group, int channel, Place from, Place to, const Hop& hop, int flows, Visit visit) {
  const std::vector<DeviceId>& outs = hop.send.ports;
  const std::vector<DeviceId>& ins = hop.receive.ports;
  std::uint64_t hash = hash_connection(group, channel, from, to);
  for (int flow = 0; flow < flows; ++flow) {
    for (std::size_t pair = 0; pair < std::max(outs.size(), ins.size()); ++pair) {
      hash = hash_next_flow(hash);
      visit(flow, Place{from.machine, outs[pair % outs.size()]}, Place{to.machine, ins[pair % ins.size()]},
            hash);
    }
  }
}

/// The share of a flow's bytes that each of those pairs carries.
inline double share_of_port_pair(const Hop& hop) {
  return 1 / static_cast<double>(std::max(hop.send.ports.size(), hop.receive.ports.size()));
}

/// What one message costs from the sender's buffer to the receiver's, as a transport tells it to those who
/// sum messages rather than simulate them.
struct Passage {
  struct Chore {
    Resource* thread;
    Time work;
  };

  Chore posting{};            // which comes first
  std::vector<Chore> beside;  // while the message is on its way
  Route route;                // without the links between switches
  Bytes size;                 // on that route
  Finish least{};             // how long the way takes if no link holds it up
  Time occupancy;             // how much of that keeps the next message waiting
  Time delivery;              // from its end until the receiving GPU may use the message
  Time release;               // from its end until the sending GPU has its slot back
  FabricUse fabric;
  // How often the switches are crossed by that release, and by the receiver's credit.
  int release_trips = 0;
  int credit_trips = 0;
};

}  // namespace collsim::inline timing

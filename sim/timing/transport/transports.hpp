// The list of transports, each of which has a file of its own, and the parts that they share.

#pragma once

#include "model/nccl/hop.hpp"
#include "sim/timing/transport/flow.hpp"
#include "sim/timing/transport/wiring.hpp"

namespace collsim::inline timing {

/// One GPU reaches into the other's memory, over NVLink or PCIe.
Ends connect_peers(Wiring& wiring, const Connection& connection, const Hop& hop);
/// One GPU writes to host memory and the other reads from it.
Ends connect_through_host(Wiring& wiring, const Connection& connection, const Hop& hop);
/// Proxy threads hand each slice to NICs that move it themselves: RDMA, and TCPXO. In DeepEP the GPU does.
Ends connect_rdma(Wiring& wiring, const Connection& connection, const Hop& hop);
/// The kernel's TCP: NCCL's Socket transport, or GPUDirect-TCPX.
Ends connect_tcp(Wiring& wiring, const Connection& connection, const Hop& hop);

/// The network's switches add up what the members of a rail send, and multicast the sum. `switches` is their
/// buffer for it.
Ends connect_sharp(Wiring& wiring, const Connection& connection, const Hop& hop, Fifo& switches);

/// LL and LL128 store in smaller packets than Simple.
double nvlink_efficiency(const GpuCosts& gpu, Protocol protocol);
/// The shares of that, and of the network's efficiency, which an algorithm's kernels keep.
double kept_on_nvlink(const CostProfile& costs, Algorithm algorithm);
double kept_on_network(const CostProfile& costs, Algorithm algorithm);

/// One of the many ends of a connection through the NVSwitch, still without its buffer.
End switch_end(Wiring& wiring, const Connection& connection, int rank, Side side);

/// A GPU's end of a buffer in the memory of `cpu`, still without its buffer.
End host_buffer_end(Wiring& wiring, const Connection& connection, Place cpu, Side side);

/// The GPUs' ends of a connection over any network, each with a buffer of its own, and where those buffers
/// are.
struct NetworkEnds {
  Ends ends;
  Place source;
  Place destination;
  int sending_proxy;
};
NetworkEnds stage_for_network(Wiring& wiring, const Connection& connection, const Hop& hop);

/// Adds the legs between one side's buffer and its cable. A fused NIC splits each message evenly over its
/// ports.
void cross_nic(Route& route, Wiring& wiring, const NetworkEnds& staged, const Hop& hop, Side side,
               double load, double efficiency, Time per_message);
/// From one buffer through both NICs to the other.
Route route_over_network(Wiring& wiring, const NetworkEnds& staged, const Hop& hop, double load,
                         double efficiency, Time per_message);
/// Has so many flows take a queue's messages over a wire.
void add_flows(Wiring& wiring, const std::shared_ptr<Carrier>& wire, Fifo& queue, std::int64_t count = 1);

/// From NIC to NIC through one switch.
Time one_way_latency(const System& system);
/// The way of a connection between the switches.
struct FabricRoutes {
  /// One for each flow; or one for all, if they go the same way; or none, if they cross one switch only.
  std::vector<Route> routes;
  Time latency;  // from NIC to NIC
  FabricUse use;

  std::span<const Leg> of_flow(std::int64_t flow) const {
    return routes.empty() ? std::span<const Leg>() : routes[flow % std::ssize(routes)];
  }
};
/// Each of `flows` queue pairs or sockets is hashed apart, on each port of a fused NIC.
FabricRoutes route_over_fabric(Wiring& wiring, const Connection& connection, const Hop& hop, double load,
                               double efficiency, int flows);
Time proxy_time_per_request(const Wiring& wiring, Side side);
/// The sending proxy's time for each byte on the wire, to see that LL and LL128 lines in host memory are
/// complete.
Pace flag_check_pace(Wiring& wiring, const Connection& connection, Place buffer);

}  // namespace collsim::inline timing

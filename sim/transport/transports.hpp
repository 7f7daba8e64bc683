#pragma once

#include "model/nccl/hop.hpp"
#include "sim/transport/wiring.hpp"

namespace collsim {

/// One GPU reaches into the other's memory, over NVLink or PCIe.
Ends connect_peers(Wiring& wiring, const Connection& connection, const Hop& hop);
/// One GPU writes to host memory and the other reads from it.
Ends connect_through_host(Wiring& wiring, const Connection& connection, const Hop& hop);
/// Proxy threads hand each slice to NICs that move it themselves.
Ends connect_rdma(Wiring& wiring, const Connection& connection, const Hop& hop);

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

}  // namespace collsim

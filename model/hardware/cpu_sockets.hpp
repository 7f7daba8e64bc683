#pragma once

#include "model/hardware/machine.hpp"

namespace collsim::inline hardware {

/// Whether two NUMA nodes are parts of one socket.
bool share_socket(const Machine& machine, DeviceId a, DeviceId b);

/// Every two NUMA nodes have a link, as NCCL sees them, but two sockets have only one. That of their first
/// nodes stands for it, and is returned for a crossing of any other between them.
Crossing socket_crossing(const Machine& machine, Crossing between_nodes);

}  // namespace collsim::inline hardware

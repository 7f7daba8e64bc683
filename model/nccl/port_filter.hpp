#pragma once

#include <vector>

#include "model/hardware/cluster.hpp"
#include "model/nccl/settings.hpp"

namespace collsim::inline nccl {

/// Whether NCCL_IB_HCA is known to match none of the machine's ports, so that NCCL falls back to sockets.
bool leaves_no_rdma_port(const Cluster& cluster, const Settings& settings);
/// The ports that NCCL_IB_HCA or NCCL_SOCKET_IFNAME leaves to the transport in use.
std::vector<DeviceId> usable_ports(const Cluster& cluster, const Settings& settings, Warnings& warnings);

}  // namespace collsim::inline nccl

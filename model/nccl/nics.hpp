#pragma once

#include <vector>

#include "model/hardware/cluster.hpp"
#include "model/nccl/settings.hpp"

namespace collsim::inline nccl {

/// A network device as the plugin presents it to NCCL: one port, or several fused into one.
struct NetDevice {
  std::vector<DeviceId> ports;
  std::vector<LinkId> uplinks;  // of the cards that hold the ports
  DeviceId parent;              // the card, or the switch or CPU that all the cards hang from
  Rate rate;
  bool gdr;
  int hardware;  // the first device that is the same piece of hardware, and so shares its bandwidth
  std::vector<int> planes;  // of its ports, if the fabric has several
};

/// The transport that runs between nodes, once the settings have had their say.
NetworkKind transport_kind(const Cluster& cluster, const Settings& settings);

/// The network devices of one machine, in the order of their first ports.
std::vector<NetDevice> net_devices(const Cluster& cluster, const Settings& settings, Warnings& warnings);

}  // namespace collsim::inline nccl

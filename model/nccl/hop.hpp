#pragma once

#include <optional>
#include <vector>

#include "model/hardware/machine.hpp"

namespace collsim::inline nccl {

enum class Transport { nvlink, pcie, shm, net };

/// One side of a connection that crosses the network.
struct NetEnd {
  std::vector<DeviceId> ports;  // several if NCCL fused them into one NIC
  bool gdr = false;
};

/// How NCCL connects one rank to another on one channel.
struct Hop {
  Transport transport;
  /// The receiver reads from the sender's memory, where usually the sender writes.
  bool read = false;
  /// The rank whose GPU lies between: an NVLink neighbour of both (NVB), or the owner of the sending NIC
  /// (PXN).
  std::optional<int> relay;
  NetEnd send;
  NetEnd receive;
  /// After a GPUDirect receive, the proxy reads from the GPU to be sure that the data has landed.
  bool flush = false;
};

}  // namespace collsim::inline nccl

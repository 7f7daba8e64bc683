#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/hardware/machine.hpp"

namespace collsim::inline hardware {

using Path = std::vector<Crossing>;

/// The ways that bytes really take through a machine. Safe to share between threads.
class MachineGraph {
 public:
  /// The machine must outlive the graph.
  explicit MachineGraph(const Machine& machine);
  ~MachineGraph();
  MachineGraph(const MachineGraph&) = delete;
  MachineGraph& operator=(const MachineGraph&) = delete;

  /// Over NVLink alone, directly or through the switch, but never through a third GPU. `to` may be the
  /// switch.
  std::optional<Path> nvlink_path(DeviceId from, DeviceId to) const;
  /// Between two devices of one host, over anything but NVLink. A GPU with a C2C link reaches CPUs, and
  /// whatever is not under its own PCIe switch, by that link. Under ACS, the way leads through the root port.
  std::optional<Path> host_path(DeviceId from, DeviceId to) const;
  /// The NUMA node that a device hangs from.
  DeviceId cpu_of(DeviceId device) const;

 private:
  struct Graph;
  std::unique_ptr<const Graph> graph_;
};

}  // namespace collsim::inline hardware

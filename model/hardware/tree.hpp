#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/hardware/machine.hpp"

namespace collsim::inline hardware {

/// A machine's hosts seen as trees, with a NUMA node at each root. The machine must outlive this.
class PciTree {
 public:
  explicit PciTree(const Machine& machine);

  /// The link to the parent; null for a NUMA node and for the NVSwitch.
  const Link* uplink(DeviceId device) const { return uplinks_[device]; }
  /// Null if the device has none.
  const Link* c2c(DeviceId device) const { return c2c_links_[device]; }
  const std::vector<DeviceId>& children(DeviceId device) const { return children_[device]; }
  /// The device or its ancestor that sits on a root port; a NUMA node gives itself.
  DeviceId root_port_device(DeviceId device) const;

 private:
  std::vector<const Link*> uplinks_;
  std::vector<const Link*> c2c_links_;
  std::vector<std::vector<DeviceId>> children_;
};

bool is_side_link(const Machine& machine, const Link& link);
/// The rate of one NVLink between two GPUs, or between a GPU and the switch, by their generation.
Rate default_nvlink_rate(const Machine& machine, DeviceId a, DeviceId b);

inline constexpr std::string_view nvswitch_name = "nvswitch";
/// Starts the name of every device in a machine of several hosts.
std::string host_prefix(int host);

/// Names the devices of one host, which it must be shown in order.
class DefaultNames {
 public:
  std::string next(const Device& device);

 private:
  int switches_ = 0;
  int nics_ = 0;
};

}  // namespace collsim::inline hardware

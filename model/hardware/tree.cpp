#include "model/hardware/tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/hardware/catalog.hpp"

namespace collsim::inline hardware {

PciTree::PciTree(const Machine& machine)
    : uplinks_(machine.devices.size()),
      c2c_links_(machine.devices.size()),
      children_(machine.devices.size()) {
  for (const Link& link : machine.links) {
    if (link.kind == LinkKind::c2c) {
      c2c_links_[link.a] = &link;
    } else if (link.kind != LinkKind::nvlink && link.kind != LinkKind::cpu_link &&
               !is_side_link(machine, link)) {
      uplinks_[link.a] = &link;
      children_[link.b].push_back(link.a);
    }
  }
}

DeviceId PciTree::root_port_device(DeviceId device) const {
  while (uplink(device) != nullptr && uplink(uplink(device)->b) != nullptr) device = uplink(device)->b;
  return device;
}

bool is_side_link(const Machine& machine, const Link& link) {
  return link.kind == LinkKind::internal && machine.devices[link.a].is<PcieSwitch>();
}

Rate default_nvlink_rate(const Machine& machine, DeviceId a, DeviceId b) {
  const auto rate_of = [&](DeviceId gpu) {
    return nvlink_generation(machine.devices[gpu].as<Gpu>().compute_capability).rate;
  };
  return machine.devices[b].is<Gpu>() ? std::min(rate_of(a), rate_of(b)) : rate_of(a);
}

std::string host_prefix(int host) { return fmt::format("host{}/", host); }

std::string DefaultNames::next(const Device& device) {
  if (device.is<Gpu>()) return fmt::format("gpu{}", device.as<Gpu>().index);
  if (device.is<Cpu>()) return fmt::format("cpu{}", device.as<Cpu>().numa_id);
  if (device.is<Port>()) return fmt::format("net{}", device.as<Port>().index);
  if (device.is<Nic>()) return fmt::format("nic{}", nics_++);
  if (device.is<PcieSwitch>()) return fmt::format("switch{}", switches_++);
  return std::string(nvswitch_name);
}

}  // namespace collsim::inline hardware

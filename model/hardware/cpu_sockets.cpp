#include "model/hardware/cpu_sockets.hpp"

#include <algorithm>

namespace collsim::inline hardware {
namespace {

DeviceId first_node_of_socket(const Machine& machine, DeviceId node) {
  DeviceId first = 0;
  while (!machine.devices[first].is<Cpu>() || !share_socket(machine, first, node)) ++first;
  return first;
}

}  // namespace

bool share_socket(const Machine& machine, DeviceId a, DeviceId b) {
  const Cpu& one = machine.devices[a].as<Cpu>();
  const Cpu& other = machine.devices[b].as<Cpu>();
  return machine.devices[a].host == machine.devices[b].host && one.per_socket == other.per_socket &&
         one.numa_id / one.per_socket == other.numa_id / other.per_socket;
}

Crossing socket_crossing(const Machine& machine, Crossing between_nodes) {
  const Link& own = machine.links[between_nodes.link];
  const DeviceId from = first_node_of_socket(machine, between_nodes.forward ? own.a : own.b);
  const DeviceId to = first_node_of_socket(machine, between_nodes.forward ? own.b : own.a);
  if (from == to) return between_nodes;
  const auto shared = std::ranges::find_if(machine.links, [&](const Link& link) {
    return link.kind == LinkKind::cpu_link && std::minmax(link.a, link.b) == std::minmax(from, to);
  });
  if (shared == machine.links.end()) return between_nodes;
  return {static_cast<LinkId>(shared - machine.links.begin()), shared->a == from};
}

}  // namespace collsim::inline hardware

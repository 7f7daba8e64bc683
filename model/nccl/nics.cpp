#include "model/nccl/nics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "model/hardware/tree.hpp"
#include "model/nccl/port_filter.hpp"

namespace collsim::inline nccl {
namespace {

/// Questions about ancestors in the PCI tree.
class Ancestry {
 public:
  explicit Ancestry(const Machine& machine) : machine_(machine), tree_(machine) {}

  LinkId uplink(DeviceId device) const {
    return static_cast<LinkId>(tree_.uplink(device) - machine_.links.data());
  }
  DeviceId parent(DeviceId device) const { return tree_.uplink(device)->b; }
  bool is_root(DeviceId device) const { return tree_.uplink(device) == nullptr; }

  /// The first device from `device` upwards that passes the test, or else its CPU.
  DeviceId climb(DeviceId device, const auto& stop) const {
    while (!is_root(device) && !stop(device)) device = parent(device);
    return device;
  }
  bool holds(DeviceId ancestor, DeviceId device) const {
    return climb(device, [&](DeviceId at) { return at == ancestor; }) == ancestor;
  }
  int gpus_under(DeviceId ancestor) const {
    int count = machine_.devices[ancestor].is<Gpu>() ? 1 : 0;
    for (const DeviceId child : tree_.children(ancestor)) count += gpus_under(child);
    return count;
  }

 private:
  const Machine& machine_;
  PciTree tree_;
};

/// Ports with the same answer are no further apart than the merge level.
DeviceId neighbourhood(const Machine& machine, const Ancestry& tree, DeviceId port,
                       std::optional<PathType> level) {
  const DeviceId card = tree.parent(port);
  if (level == PathType::loc) return port;
  if (!level || level < PathType::pix) return card;
  if (level == PathType::pix) return tree.is_root(tree.parent(card)) ? card : tree.parent(card);
  if (level < PathType::phb)
    return tree.climb(card, [&](DeviceId at) { return tree.is_root(tree.parent(at)); });
  if (level == PathType::phb) return tree.climb(card, [](DeviceId) { return false; });
  const auto first_of_host = std::ranges::find(machine.devices, machine.devices[port].host, &Device::host);
  return static_cast<DeviceId>(first_of_host - machine.devices.begin());
}

std::vector<std::vector<DeviceId>> fused_groups(const Cluster& cluster, const Settings& settings,
                                                const Ancestry& tree, const std::vector<DeviceId>& ports) {
  const NetworkKind kind = transport_kind(cluster, settings);
  const bool by_gpu = cluster.network.fuse_nearby && kind != NetworkKind::tcp;
  std::map<DeviceId, std::vector<DeviceId>> neighbours;
  for (const DeviceId port : ports) {
    neighbours[by_gpu ? tree.climb(port, [&](DeviceId at) { return tree.gpus_under(at) > 0; })
                      : neighbourhood(cluster.machine, tree, port, settings.merge_level)]
        .push_back(port);
  }
  const int most = uses_verbs(kind) && settings.ib_merge_nics ? settings.release.paths.most_fused_nics : 1;
  std::vector<std::vector<DeviceId>> groups;
  for (const auto& [place, members] : neighbours) {
    const std::int64_t size =
        by_gpu ? ceil_div(std::ssize(members), std::max(1, tree.gpus_under(place))) : most;
    for (std::int64_t first = 0; first < std::ssize(members); first += size) {
      groups.emplace_back(members.begin() + first,
                          members.begin() + std::min(first + size, std::ssize(members)));
    }
  }
  std::ranges::sort(groups);
  return groups;
}

bool same_hardware(const Device& a, const Device& b) {
  const Port& port = a.as<Port>();
  return a.host == b.host && !port.guid.empty() && port.guid == b.as<Port>().guid &&
         port.number == b.as<Port>().number;
}

}  // namespace

NetworkKind transport_kind(const Cluster& cluster, const Settings& settings) {
  const NetworkKind kind = cluster.network.kind;
  const bool turned_off = uses_verbs(kind) ? settings.ib_disable || leaves_no_rdma_port(cluster, settings)
                                           : settings.no_net_plugin;
  return turned_off || settings.net_is_socket ? NetworkKind::tcp : kind;
}

std::vector<NetDevice> net_devices(const Cluster& cluster, const Settings& settings, Warnings& warnings) {
  const Machine& machine = cluster.machine;
  const Ancestry tree(machine);
  std::vector<NetDevice> devices;
  std::vector<DeviceId> usable = usable_ports(cluster, settings, warnings);
  std::erase_if(usable, [&](DeviceId port) { return !machine.devices[port].as<Port>().up; });
  for (const auto& ports : fused_groups(cluster, settings, tree, usable)) {
    NetDevice device{.ports = ports, .gdr = transport_kind(cluster, settings) == cluster.network.kind};
    for (const DeviceId port : ports) {
      const LinkId uplink = tree.uplink(tree.parent(port));
      if (std::ranges::count(device.uplinks, uplink) == 0) device.uplinks.push_back(uplink);
      device.rate = device.rate + machine.links[tree.uplink(port)].rate;
      device.gdr = device.gdr && machine.devices[port].as<Port>().gdr;
    }
    device.parent = tree.climb(tree.parent(ports[0]), [&](DeviceId at) {
      return std::ranges::all_of(ports, [&](DeviceId port) { return tree.holds(at, port); });
    });
    const auto twin = std::ranges::find_if(devices, [&](const NetDevice& other) {
      return same_hardware(machine.devices[other.ports[0]], machine.devices[ports[0]]);
    });
    device.hardware = static_cast<int>(twin - devices.begin());
    devices.push_back(std::move(device));
  }
  return devices;
}

}  // namespace collsim::inline nccl

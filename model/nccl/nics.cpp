#include "model/nccl/nics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <set>

#include "model/hardware/tree.hpp"

namespace collsim::inline nccl {
namespace {

std::string_view name_on_host(const Device& port) {
  const std::string prefix = host_prefix(port.host);
  return std::string_view(port.name).substr(port.name.starts_with(prefix) ? prefix.size() : 0);
}

/// Name prefixes with optional ports; a leading ^ excludes, and = asks for exact names.
class PortFilter {
 public:
  explicit PortFilter(std::string_view text) : excluding_(text.starts_with('^')) {
    text.remove_prefix(excluding_ ? 1 : 0);
    exact_ = text.starts_with('=');
    entries_ = split(text.substr(exact_ ? 1 : 0), ',');
    std::erase(entries_, "");
  }

  std::vector<DeviceId> matches(const Machine& machine) const {
    std::vector<DeviceId> ports = machine.all<Port>();
    std::erase_if(ports, [&](DeviceId port) { return !passes(machine.devices[port]); });
    return ports;
  }

  /// How many ports it lists one by one, as "mlx5_0,mlx5_1" does and "mlx5" does not.
  std::optional<std::size_t> ports_listed() const {
    const auto names_one = [](std::string_view entry) {
      const std::string_view name = split(entry, ':').front();
      const bool is_driver = name == "mlx4" || name == "mlx5";
      return !name.empty() && std::isdigit(static_cast<unsigned char>(name.back())) != 0 && !is_driver;
    };
    if (excluding_ || !std::ranges::all_of(entries_, names_one)) return std::nullopt;
    return std::set(entries_.begin(), entries_.end()).size();
  }

 private:
  bool passes(const Device& port) const {
    const auto names_it = [&](std::string_view entry) {
      const std::vector<std::string_view> parts = split(entry, ':');
      if (parts.size() > 1 && parts[1] != std::to_string(port.as<Port>().number)) return false;
      return exact_ ? name_on_host(port) == parts[0] : name_on_host(port).starts_with(parts[0]);
    };
    return entries_.empty() || std::ranges::any_of(entries_, names_it) != excluding_;
  }

  bool excluding_;
  bool exact_ = false;
  std::vector<std::string_view> entries_;
};

/// So many of each host's ports, evenly spaced.
std::vector<DeviceId> spaced_ports(const Machine& machine, std::size_t count) {
  const std::vector<DeviceId> all = machine.all<Port>();
  std::vector<DeviceId> kept;
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::find_if(first, all.end(), [&](DeviceId port) {
      return machine.devices[port].host != machine.devices[*first].host;
    });
    const std::ptrdiff_t taken = std::min<std::ptrdiff_t>(count, end - first);
    for (std::ptrdiff_t i = 0; i < taken; ++i) kept.push_back(first[i * (end - first) / taken]);
    first = end;
  }
  return kept;
}

/// Where a variable uses other names than the topology, only the number of ports that it lists can count.
std::vector<DeviceId> filter_ports(const Machine& machine, const std::string& text, const Location& where,
                                   Warnings& warnings) {
  std::vector<DeviceId> all = machine.all<Port>();
  const PortFilter filter(text);
  std::vector<DeviceId> kept = filter.matches(machine);
  if (kept.size() == all.size()) return all;
  std::string message = fmt::format("matches {} of this topology's {} ports, which have names like {}",
                                    kept.size(), all.size(), quote(machine.devices[all[0]].name));
  if (kept.empty()) {
    kept = spaced_ports(machine, filter.ports_listed().value_or(all.size()));
    message += kept.size() == all.size()
                   ? "; it is taken to mean all of them"
                   : fmt::format("; it is taken to mean {} of them, as many as it lists, evenly spaced",
                                 kept.size());
  }
  warnings.add(where, message);
  return kept;
}

/// Whether NCCL_IB_HCA is known to match none of the machine's ports, so that NCCL falls back to sockets.
bool leaves_no_rdma_port(const Cluster& cluster, const Settings& settings) {
  if (settings.ib_hca.empty()) return false;
  const Machine& machine = cluster.machine;
  // Ports that no file has named are net0, net1 and so on, and those of a matrix with no legend NIC0.
  const auto has_real_name = [&](DeviceId port) {
    const std::string name = lower_case(name_on_host(machine.devices[port]));
    return !name.starts_with("net") && !name.starts_with("nic");
  };
  return std::ranges::any_of(machine.all<Port>(), has_real_name) &&
         PortFilter(settings.ib_hca).matches(machine).empty();
}

/// The ports that NCCL_IB_HCA or NCCL_SOCKET_IFNAME leaves to the transport in use.
std::vector<DeviceId> usable_ports(const Cluster& cluster, const Settings& settings, Warnings& warnings) {
  const NetworkKind kind = transport_kind(cluster, settings);
  const Location verbs = settings.where("NCCL_IB_HCA");
  const Location sockets = settings.where("NCCL_SOCKET_IFNAME");
  if (uses_verbs(cluster.network.kind) && leaves_no_rdma_port(cluster, settings)) {
    warnings.add(verbs,
                 fmt::format("matches none of this machine's ports, which have names like {}, so NCCL finds "
                             "no RDMA device and falls back to sockets",
                             quote(cluster.machine.devices[cluster.machine.all<Port>().front()].name)));
  } else if (!settings.ib_hca.empty() && !uses_verbs(kind)) {
    warnings.add(verbs, "has no effect: it picks among InfiniBand and RoCE devices, and none is in use");
  }
  if (kind == NetworkKind::tcp)
    return filter_ports(cluster.machine, settings.socket_interfaces, sockets, warnings);
  if (!settings.socket_interfaces.empty())
    warnings.add(sockets, "does not change the time of a call: on this network it only carries the start-up");
  return filter_ports(cluster.machine, uses_verbs(kind) ? settings.ib_hca : "", verbs, warnings);
}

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

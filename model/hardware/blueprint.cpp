#include "model/hardware/blueprint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/hardware/catalog.hpp"
#include "model/hardware/tree.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int most_parts = 1024;
constexpr int most_gpus_in_machine = 1024;

void append_subtree(const Host& host, PartId root, std::vector<PartId>& order) {
  order.push_back(root);
  for (PartId id = 0; id < std::ssize(host.parts); ++id) {
    if (host.parts[id].parent == root) append_subtree(host, id, order);
  }
  if (order.back() == root && host.parts[root].is<PcieSwitch>()) order.pop_back();
}

void check_numbers(const Host& host) {
  std::set<int> numa_ids;
  std::set<int> gpu_indexes;
  std::map<int, std::string> port_guids;
  for (const PartId id : host.tree_order()) {
    const Part& part = host.parts[id];
    const auto twice = [&](std::string_view what, int number) {
      return InputError(part.where, fmt::format("two {} {}; give each its own", what, number));
    };
    if (const auto* cpu = std::get_if<Cpu>(&part.what)) {
      if (!numa_ids.insert(cpu->numa_id).second) throw twice("NUMA nodes have the id", cpu->numa_id);
    } else if (const auto* gpu = std::get_if<Gpu>(&part.what)) {
      if (!gpu_indexes.insert(gpu->index).second) throw twice("GPUs have the index", gpu->index);
    } else if (const auto* port = std::get_if<Port>(&part.what)) {
      // A virtual interface is listed once under each NUMA node, with one index and one guid.
      const auto [earlier, is_new] = port_guids.emplace(port->index, port->guid);
      if (!is_new && (port->guid.empty() || port->guid != earlier->second)) {
        throw twice("network ports have the index", port->index);
      }
    }
  }
}

class Assembler {
 public:
  explicit Assembler(const Blueprint& blueprint) : blueprint_(blueprint), by_rank_(blueprint.gpus().size()) {}

  Machine run() && {
    for (int host = 0; host < std::ssize(blueprint_.hosts); ++host) add_host(host);
    add_nvlinks();
    return std::move(machine_);
  }

 private:
  void add_host(int number) {
    const Host& host = blueprint_.hosts[number];
    check_numbers(host);
    DefaultNames default_names;
    std::map<PartId, DeviceId> devices;
    const std::string prefix = blueprint_.hosts.size() > 1 ? host_prefix(number) : "";
    for (const PartId id : host.tree_order()) {
      const Part& part = host.parts[id];
      Device device{.host = number, .part = part.what};
      const std::string default_name = default_names.next(device);
      device.name = prefix + (part.name.empty() ? default_name : part.name);
      const DeviceId added = devices[id] = add_device(std::move(device), part.where);
      if (part.parent) connect(added, devices.at(*part.parent), part.uplink);
      if (part.c2c) connect(added, devices.at(host.numa_node_of(id)), {LinkKind::c2c, *part.c2c});
    }
    const std::vector<PartId> cpus = host.all<Cpu>();
    for (auto a = cpus.begin(); a != cpus.end(); ++a) {
      for (auto b = a + 1; b != cpus.end(); ++b) {
        const Rate rate = std::min(host.parts[*a].uplink.rate, host.parts[*b].uplink.rate);
        connect(devices.at(*a), devices.at(*b), {LinkKind::cpu_link, rate});
      }
    }
    std::set<std::pair<DeviceId, DeviceId>> side_links;
    for (const auto& [a, b] : host.side_links) {
      if (devices.contains(a) && devices.contains(b)) side_links.insert(std::minmax(devices[a], devices[b]));
    }
    for (const auto& [a, b] : side_links) connect(a, b, {});
  }

  DeviceId add_device(Device device, const Location& where) {
    const auto id = static_cast<DeviceId>(machine_.devices.size());
    if (std::ranges::any_of(device.name, [](unsigned char letter) { return letter < ' '; }))
      throw InputError(where, fmt::format("found {}, expected a name on one line", quote(device.name)));
    if (!names_.insert(device.name).second) {
      throw InputError(where,
                       fmt::format("two devices are named {}; give each its own name", quote(device.name)));
    }
    if (device.is<Gpu>()) take_rank(device.as<Gpu>().rank, id, where);
    machine_.devices.push_back(std::move(device));
    return id;
  }

  void take_rank(int rank, DeviceId gpu, const Location& where) {
    if (std::ssize(by_rank_) > most_gpus_in_machine) {
      throw InputError(where, fmt::format("{} GPUs in one machine are past the limit of {}", by_rank_.size(),
                                          most_gpus_in_machine));
    }
    if (rank >= std::ssize(by_rank_) || by_rank_[rank]) {
      throw InputError(
          where, fmt::format("this GPU gets rank {}, but the GPUs must have the ranks 0 to {}, once each",
                             rank, by_rank_.size() - 1));
    }
    by_rank_[rank] = gpu;
  }

  void add_nvlinks() {
    const auto nvswitch = static_cast<DeviceId>(machine_.devices.size());
    if (std::ranges::any_of(blueprint_.nvlinks, [](const NvLinks& links) { return !links.peer; })) {
      machine_.devices.push_back({.name = std::string(nvswitch_name), .part = NvSwitch{}});
    }
    std::map<std::pair<DeviceId, DeviceId>, int> counts;
    for (const NvLinks& links : blueprint_.nvlinks) {
      const DeviceId a = by_rank_.at(links.rank).value();
      const DeviceId b = links.peer ? by_rank_.at(*links.peer).value() : nvswitch;
      counts[std::minmax(a, b)] += links.count;
    }
    for (const auto& [ends, count] : counts) {
      const Rate rate =
          blueprint_.nvlink_rate.value_or(default_nvlink_rate(machine_, ends.first, ends.second));
      connect(ends.first, ends.second, {LinkKind::nvlink, rate * count, count});
    }
  }

  void connect(DeviceId a, DeviceId b, const Wire& wire) {
    machine_.links.push_back({wire.kind, a, b, wire.rate, wire.lanes, wire.generation});
  }

  const Blueprint& blueprint_;
  Machine machine_;
  std::vector<std::optional<DeviceId>> by_rank_;
  std::set<std::string> names_{std::string(nvswitch_name)};
};

}  // namespace

Wire Wire::pcie(int generation, int lanes) {
  return {LinkKind::pcie, pcie_rate(generation, lanes), lanes, generation};
}

PartId Host::add(Part part) {
  if (std::ssize(parts) == most_parts) {
    throw InputError(part.where, fmt::format("one host is past the limit of {} devices", most_parts));
  }
  parts.push_back(std::move(part));
  return static_cast<PartId>(parts.size() - 1);
}

std::vector<PartId> Host::tree_order() const {
  std::vector<PartId> order;
  for (PartId id = 0; id < std::ssize(parts); ++id) {
    if (parts[id].is<Cpu>()) append_subtree(*this, id, order);
  }
  return order;
}

PartId Host::numa_node_of(PartId part) const {
  while (const auto parent = parts[part].parent) part = *parent;
  return part;
}

std::vector<Gpu> Blueprint::gpus() const {
  std::vector<Gpu> found;
  for (const Host& host : hosts) {
    for (const PartId id : host.all<Gpu>()) found.push_back(host.parts[id].as<Gpu>());
  }
  std::ranges::sort(found, {}, &Gpu::rank);
  return found;
}

int Blueprint::nvlinks_of(int rank) const {
  int count = 0;
  for (const NvLinks& links : nvlinks) {
    if (links.rank == rank || links.peer == rank) count += links.count;
  }
  return count;
}

void Blueprint::repeat_host(int copies) {
  const auto ranks = static_cast<int>(gpus().size());
  const std::vector<NvLinks> own_links = nvlinks;
  for (int copy = 1; copy < copies; ++copy) {
    Host host = hosts.front();
    for (const PartId id : host.all<Gpu>()) host.parts[id].as<Gpu>().rank += copy * ranks;
    hosts.push_back(std::move(host));
    for (NvLinks links : own_links) {
      links.rank += copy * ranks;
      if (links.peer) *links.peer += copy * ranks;
      nvlinks.push_back(links);
    }
  }
}

Machine assemble(const Blueprint& blueprint) { return Assembler(blueprint).run(); }

}  // namespace collsim::inline hardware

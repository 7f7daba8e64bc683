#include "sim/hardware.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace collsim {
namespace {

Limit limit_of(LinkKind kind) {
  switch (kind) {
    case LinkKind::nvlink: return Limit::nvlink;
    case LinkKind::c2c:
    case LinkKind::cpu_link: return Limit::cpu_link;
    case LinkKind::port: return Limit::nic;
    case LinkKind::pcie:
    case LinkKind::internal: break;
  }
  return Limit::pcie;
}

Path require(std::optional<Path> path, const Device& from, const Device& to) {
  if (!path) throw std::logic_error(fmt::format("the plan needs a path from {} to {}", from.name, to.name));
  return std::move(*path);
}

}  // namespace

Hardware::Hardware(const System& system, double lockstep, Folding folding)
    : system_(system),
      machine_(system.cluster().machine),
      lockstep_(lockstep),
      folding_(std::move(folding)) {}

Hardware::MachineResources& Hardware::resources_of(int machine) {
  const auto [entry, is_new] = machines_.try_emplace(index_of(machine));
  MachineResources& resources = entry->second;
  if (is_new) {
    resources.memories.assign(machine_.devices.size(), Resource(Limit::host_memory));
    for (const Link& link : machine_.links)
      resources.links.insert(resources.links.end(), 2, Resource(limit_of(link.kind)));
  }
  return resources;
}

Resource& Hardware::proxy_of(int rank) {
  return proxies_.try_emplace(folding_.wrap_rank(rank), Limit::proxy_thread).first->second;
}

Place Hardware::gpu_of(int rank) const {
  return {rank / system_.layout().ranks_per_machine(), system_.plan().gpu_of(rank)};
}

Place Hardware::nvswitch_of(Place gpu) const { return {gpu.machine, machine_.all<NvSwitch>().at(0)}; }

const GpuCosts& Hardware::gpu_costs(int rank) const {
  if (system_.job().executor == Executor::kernels) return system_.costs().own_kernels;
  if (system_.job().executor == Executor::threads) return system_.costs().own_threads;
  return system_.costs().gpu(device(gpu_of(rank)).as<Gpu>().compute_capability);
}

Resource& Hardware::resource(int machine, Crossing crossing) {
  return resources_of(machine).links[crossing.link * 2 + (crossing.forward ? 0 : 1)];
}

void Hardware::add_leg(Route& route, Resource& resource, Pace pace, Time per_message) const {
  resource.add_sharer(pace * lockstep_);
  route.push_back({&resource, pace, per_message});
}

void Hardware::cross_nvlink(Route& route, Place from, Place to, double load, double efficiency) {
  for (const Crossing crossing :
       require(system_.graph().nvlink_path(from.device, to.device), device(from), device(to))) {
    add_leg(route, resource(from.machine, crossing),
            Pace(machine_.links[crossing.link].rate * efficiency) * load);
  }
}

void Hardware::cross_host(Route& route, Place from, Place to, double load) {
  const CostProfile& costs = system_.costs();
  const Path path = require(system_.graph().host_path(from.device, to.device), device(from), device(to));
  const auto is_cpu = [&](DeviceId id) { return machine_.devices[id].is<Cpu>(); };
  // A root complex moves data to and from memory at full speed, but forwards between two root ports more
  // slowly.
  const auto is_root_port = [&](Crossing crossing) {
    const Link& link = machine_.links[crossing.link];
    return link.kind == LinkKind::pcie && is_cpu(link.b);
  };
  const bool forwarded = std::ranges::count_if(path, is_root_port) == 2;
  for (const Crossing crossing : path) {
    const Link& link = machine_.links[crossing.link];
    if (link.kind == LinkKind::port || link.kind == LinkKind::internal) continue;
    const double efficiency = link.kind == LinkKind::c2c            ? costs.host.c2c_efficiency
                              : link.kind == LinkKind::cpu_link     ? costs.host.cpu_link_efficiency
                              : forwarded && is_root_port(crossing) ? costs.pcie.root_complex_efficiency
                                                                    : costs.pcie.efficiency;
    add_leg(route, resource(from.machine, crossing), Pace(link.rate * efficiency) * load);
  }
  for (const Place end : {from, to}) {
    if (is_cpu(end.device)) use_memory(route, end, load);
  }
}

void Hardware::use_memory(Route& route, Place cpu, double load) {
  const Rate rate = device(cpu).as<Cpu>().memory * system_.costs().host.memory_efficiency;
  // Memory sees each byte at several stages of its way, and those are not in lockstep.
  route.push_back({&resources_of(cpu.machine).memories[cpu.device], Pace(rate) * load});
}

void Hardware::cross_port(Route& route, Place port, bool outward, double load, Time per_message) {
  const auto cable = std::ranges::find(machine_.links, port.device, &Link::a);
  const Crossing crossing{static_cast<LinkId>(cable - machine_.links.begin()), !outward};
  add_leg(route, resource(port.machine, crossing), Pace(cable->rate) * load, per_message);
}

Resource& Hardware::add(Limit kind, std::string name) {
  other_names_.push_back(std::move(name));
  return others_.emplace_back(kind);
}

Cores& Hardware::cores(const std::string& owner, int count) {
  const auto found = cores_.find(owner);
  if (found != cores_.end()) return found->second;
  const std::string name = fmt::format("{} core{} of {}", count, count == 1 ? "" : "s", owner);
  return cores_.try_emplace(owner, add(Limit::cpu_cores, name), count).first->second;
}

Cores& Hardware::cores_of_cpu(Place cpu) {
  return cores(describe(index_of(cpu.machine), cpu.device), device(cpu).as<Cpu>().cores);
}

Cores& Hardware::cores_of_binding(int machine, int channel) {
  const Job& job = system_.job();
  return cores(fmt::format("binding {} on node{}", channel % std::ssize(job.bindings), index_of(machine)),
               job.binding_of(channel).cores.value());
}

Cores& Hardware::cores_of_rank(int rank) {
  rank = folding_.wrap_rank(rank);
  Cores*& own = proxy_cores_[rank];
  if (own != nullptr) return *own;
  const std::optional<int>& bound = system_.job().cores_per_rank;
  own = bound && !system_.plan().settings().ignore_cpu_affinity ? &cores(fmt::format("rank {}", rank), *bound)
                                                                : &cores_of_cpu(cpu_of(gpu_of(rank)));
  own->add_proxy();
  return *own;
}

std::string Hardware::describe(int machine, DeviceId device) const {
  const Cluster& cluster = system_.cluster();
  const std::string& name = machine_.devices[device].name;
  if (cluster.machines == 1 || cluster.loopback) return name;
  return fmt::format("{}{}/{}", cluster.nodes_per_machine > 1 ? "domain" : "node", machine, name);
}

ByLimit<std::optional<Load>> Hardware::busiest(Time end) const {
  ByLimit<std::optional<Load>> loads;
  const auto consider = [&](const Resource& resource, auto name) {
    std::optional<Load>& most = loads[resource.kind()];
    if (resource.busy() <= (most ? most->busy : Time())) return;
    most = Load{name(), resource.busy(), ratio(resource.busy(), std::max(end, resource.free_at()))};
  };
  for (const auto& entry : machines_) {
    const int machine = entry.first;
    const MachineResources& resources = entry.second;
    for (std::size_t i = 0; i < resources.links.size(); ++i) {
      consider(resources.links[i], [&] {
        const Link& link = machine_.links[i / 2];
        const bool forward = i % 2 == 0;
        if (link.kind == LinkKind::port) return describe(machine, link.a) + (forward ? " in" : " out");
        return describe(machine, forward ? link.a : link.b) + " -> " +
               machine_.devices[forward ? link.b : link.a].name;
      });
    }
    for (DeviceId id = 0; id < std::ssize(resources.memories); ++id)
      consider(resources.memories[id], [&] { return describe(machine, id) + " memory"; });
  }
  for (const auto& proxy : proxies_)
    consider(proxy.second, [&] { return fmt::format("proxy of rank {}", proxy.first); });
  for (std::size_t i = 0; i < others_.size(); ++i) consider(others_[i], [&] { return other_names_[i]; });
  return loads;
}

}  // namespace collsim

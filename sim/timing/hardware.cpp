#include "sim/timing/hardware.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "model/hardware/cpu_sockets.hpp"
#include "sim/timing/fabric_links.hpp"
#include "sim/timing/record/link_meters.hpp"

namespace collsim::inline timing {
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

Hardware::Hardware(const System& system, EventLoop& loop) : system_(system), loop_(loop) {
  if (system.cluster().fabric) fabric_ = std::make_unique<FabricLinks>(system, loop);
}

Hardware::~Hardware() = default;

Hardware& Hardware::turn_to(const System& communicator, Folding folding) {
  system_ = communicator;
  folding_ = std::move(folding);
  return *this;
}

Hardware::MachineResources& Hardware::resources_of(int machine) {
  const auto [entry, is_new] = machines_.try_emplace(index_of(machine));
  MachineResources& resources = entry->second;
  if (is_new) {
    const Machine& parts = machine_at(machine);
    resources.crossed.resize(parts.links.size());
    for (const Link& link : parts.links) {
      for (int direction = 0; direction < 2; ++direction)
        resources.links.emplace_back(loop_, limit_of(link.kind));
    }
  }
  return resources;
}

void Hardware::close_to_new_routes() {
  for (auto& machine : machines_) {
    for (SharedLink& link : machine.second.links) link.close_to_new_users();
    for (auto& memory : machine.second.memories) memory.second.close_to_new_users();
  }
}

Resource& Hardware::proxy_of(int rank) {
  return proxies_.try_emplace(proxy_key(rank), Limit::proxy_thread).first->second;
}

Place Hardware::gpu_of(int rank) const {
  return {system_.plan().machine_of(rank), system_.plan().gpu_of(rank)};
}

Place Hardware::nvswitch_of(Place gpu) const {
  return {gpu.machine, machine_at(gpu.machine).all<NvSwitch>().at(0)};
}

const GpuCosts& Hardware::gpu_costs(int rank) const {
  if (system_.job().executor == Executor::kernels) return system_.costs().own_kernels;
  if (system_.job().executor == Executor::threads) return system_.costs().own_threads;
  return system_.costs().gpu(device(gpu_of(rank)).as<Gpu>().compute_capability);
}

SharedLink& Hardware::link_of(int machine, Crossing crossing) {
  MachineResources& resources = resources_of(machine);
  resources.crossed[crossing.link] = true;
  SharedLink& link = resources.links[crossing.link * 2 + (crossing.forward ? 0 : 1)];
  if (meters_ == nullptr) return link;
  meters_->add(link, [&] {
    const Rate capacity = machine_at(machine).links[crossing.link].delivered();
    return LinkLoad{
        describe(index_of(machine), crossing), link.kind(), index_of(machine), crossing, {}, capacity};
  });
  return link;
}

SharedLink& Hardware::memory_of(Place cpu) {
  return resources_of(cpu.machine).memories.try_emplace(cpu.device, loop_, Limit::host_memory).first->second;
}

std::optional<int> Hardware::place_of(const SharedLink& link, int machine) {
  const MachineResources& resources = resources_of(machine);
  int place = 0;
  for (const SharedLink& other : resources.links) {
    if (&other == &link) return place;
    ++place;
  }
  for (const auto& [device, memory] : resources.memories) {
    if (&memory == &link) return place + device;
  }
  return std::nullopt;
}

SharedLink& Hardware::link_at(int machine, int place) {
  const auto links = static_cast<int>(resources_of(machine).links.size());
  return place < links ? link_of(machine, {place / 2, place % 2 == 0}) : memory_of({machine, place - links});
}

void Hardware::cross_link(Route& route, int machine, Crossing crossing, double load, double efficiency,
                          Time per_message) {
  SharedLink& link = link_of(machine, crossing);
  const Rate capacity = machine_at(machine).links[crossing.link].delivered() * system_.speed_of(link.kind());
  const Pace pace = Pace(capacity * efficiency) * load;
  route.push_back({&link, pace, per_message, load});
  link.users().add();
}

void Hardware::cross_nvlink(Route& route, Place from, Place to, double load, double efficiency) {
  for (const Crossing crossing :
       require(system_.graph(from.machine).nvlink_path(from.device, to.device), device(from), device(to))) {
    cross_link(route, from.machine, crossing, load, efficiency);
  }
}

void Hardware::cross_host(Route& route, Place from, Place to, double load) {
  cross_host(route, from, to, load, HostTraffic());
}

void Hardware::access_from_gpu(Route& route, Place from, Place to, Protocol protocol) {
  const CostProfile& costs = system_.costs();
  const bool reads_memory = device(from).is<Cpu>();
  HostTraffic traffic{.between_sockets = costs.host.far_socket_efficiency,
                      .requests = reads_memory ? costs.pcie.read_requests : 0};
  if (device(cpu_of(from)).as<Cpu>().vendor == CpuVendor::amd)
    traffic.forwarding += costs.pcie.amd_forwarding_gain;
  if (protocol == Protocol::ll) {
    traffic.efficiency = costs.pcie.ll_efficiency;
  } else if (reads_memory || device(to).is<Cpu>()) {
    traffic.on_pcie = costs.pcie.host_access_efficiency;
  }
  cross_host(route, from, to, wire_factor(protocol), traffic);
}

void Hardware::cross_host(Route& route, Place from, Place to, double load, const HostTraffic& traffic) {
  const CostProfile& costs = system_.costs();
  const Machine& machine = machine_at(from.machine);
  const Path path =
      require(system_.graph(from.machine).host_path(from.device, to.device), device(from), device(to));
  const auto is_cpu = [&](DeviceId id) { return machine.devices[id].is<Cpu>(); };
  // A root complex moves data to and from memory at full speed, but forwards between two root ports more
  // slowly.
  const auto is_root_port = [&](Crossing crossing) {
    const Link& link = machine.links[crossing.link];
    return link.kind == LinkKind::pcie && is_cpu(link.b);
  };
  const bool forwarded = std::ranges::count_if(path, is_root_port) == 2;
  const double forwarding = std::min(costs.pcie.root_complex_efficiency * traffic.forwarding,
                                     std::max(costs.pcie.root_complex_efficiency, costs.pcie.efficiency));
  for (const Crossing crossing : path) {
    const Link& link = machine.links[crossing.link];
    const auto cross = [&](Crossing way, double efficiency) {
      cross_link(route, from.machine, way, load, efficiency * traffic.efficiency);
    };
    if (link.kind == LinkKind::c2c) {
      cross(crossing, costs.host.c2c_efficiency);
    } else if (link.kind == LinkKind::cpu_link) {
      const double far = share_socket(machine, link.a, link.b) ? 1 : traffic.between_sockets;
      cross(socket_crossing(machine, crossing), costs.host.cpu_link_efficiency * far);
    } else if (link.kind == LinkKind::pcie) {
      double efficiency = costs.pcie.efficiency;
      if (forwarded && is_root_port(crossing))
        efficiency =
            link.acs && link.acs->forwarding ? std::min(*link.acs->forwarding, efficiency) : forwarding;
      cross(crossing, efficiency * traffic.on_pcie);
      if (traffic.requests > 0)
        cross_link(route, from.machine, {crossing.link, !crossing.forward}, load * traffic.requests,
                   costs.pcie.efficiency);
    }
  }
  for (const Place end : {from, to}) {
    if (is_cpu(end.device)) use_memory(route, end, load / traffic.efficiency);
  }
}

void Hardware::use_memory(Route& route, Place cpu, double load) {
  const Rate rate = device(cpu).as<Cpu>().memory * system_.costs().host.memory_efficiency *
                    system_.speed_of(Limit::host_memory);
  SharedLink& memory = memory_of(cpu);
  route.push_back({&memory, Pace(rate) * load});
  memory.users().add();
}

void Hardware::cross_port(Route& route, Place port, bool outward, double load, double efficiency,
                          Time per_message) {
  const std::vector<Link>& links = machine_at(port.machine).links;
  const auto cable = std::ranges::find(links, port.device, &Link::a);
  const Crossing crossing{static_cast<LinkId>(cable - links.begin()), !outward};
  cross_link(route, port.machine, crossing, load, efficiency, per_message);
}

Time Hardware::cross_fabric(Route& route, Place from, Place to, double load, double efficiency,
                            std::uint64_t flow) {
  const Cluster& cluster = system_.cluster();
  const auto leaf_of = [&](int machine, DeviceId port) {
    return cluster.fabric->leaf_of(endpoint_of({machine, port}));
  };
  const Endpoint source = endpoint_of(from);
  const Endpoint destination = endpoint_of(to);
  const SwitchId first = cluster.fabric->leaf_of(source);
  const SwitchId last = cluster.fabric->leaf_of(destination);
  const FabricPath& path = fabric_->router().route(source, destination, flow);
  for (const FabricLeg& leg : path.legs) {
    FabricLink link = cluster.fabric->links().link(leg.link);
    // The path is the true one, but a machine that is not simulated has the leaf of the one that is.
    if (link.from == first) link.from = leaf_of(index_of(from.machine), from.device);
    if (link.to == last) link.to = leaf_of(index_of(to.machine), to.device);
    cross_fabric_link(route, link, leg.rate * leg.share, load * leg.share, efficiency);
  }
  return detour_of(system_, path);
}

void Hardware::cross_fabric_link(Route& route, const FabricLink& link, Rate rate, double load,
                                 double efficiency) {
  SharedLink& shared = fabric_->use(link);
  route.push_back({&shared, Pace(rate * efficiency * system_.speed_of(Limit::fabric)) * load, {}, load});
  if (meters_ == nullptr) return;
  meters_->add(shared, [&] {
    return LinkLoad{system_.cluster().fabric->name(link), Limit::fabric, {}, {}, link, rate};
  });
}

bool Hardware::crosses(int machine, const Link& link) const {
  const auto resources = machines_.find(machine);
  const std::vector<Link>& links = machine_at(machine).links;
  const auto same = std::ranges::find_if(links, [&](const Link& other) {
    return other.kind == link.kind && other.a == link.a && other.b == link.b;
  });
  return resources != machines_.end() && same != links.end() &&
         resources->second.crossed[same - links.begin()];
}

bool Hardware::crosses(const FabricDamage& links) const { return fabric_->crosses(links); }

Resource& Hardware::add(Limit kind, std::string name) {
  other_names_.push_back(std::move(name));
  return others_.emplace_back(kind);
}

Cores& Hardware::cores(const std::string& owner, int count) {
  const auto found = cores_.find(owner);
  if (found != cores_.end()) return found->second;
  const std::string name = fmt::format("{} core{} of {}", count, count == 1 ? "" : "s", owner);
  const auto simulated = static_cast<int>(count * system_.speed_of(Limit::cpu_cores));
  return cores_.try_emplace(owner, add(Limit::cpu_cores, name), simulated).first->second;
}

Cores& Hardware::cores_of_cpu(Place cpu) {
  return cores(describe(index_of(cpu.machine), cpu.device), device(cpu).as<Cpu>().cores);
}

Cores& Hardware::cores_of_binding(int machine, int channel) {
  const Job& job = system_.job();
  return cores(fmt::format("binding {} on node{}", channel % std::ssize(job.bindings), index_of(machine)),
               job.binding_of(channel).cores.value());
}

const SharedCores* Hardware::shared_cores_of(int rank) const {
  const std::optional<SharedCores>& shared = device(gpu_of(rank)).as<Gpu>().shared_cores;
  return shared && !system_.plan().settings().ignore_cpu_affinity ? &*shared : nullptr;
}

Crowding Hardware::crowding_of(int rank) const {
  const SharedCores* shared = shared_cores_of(rank);
  if (shared == nullptr) return {};
  // Each rank's proxy spins, and so does each thread that waits for its GPUs.
  const Job& job = system_.job();
  const double threads =
      job.gpus_per_node + static_cast<double>(ceil_div(job.gpus_per_node, job.gpus_per_thread));
  const double on_a_core = std::max(1.0, threads / shared->count / system_.speed_of(Limit::cpu_cores));
  // On average, half of the others have their turns first.
  return {on_a_core, shared->turn.value_or(system_.costs().tcp.wake_up).scaled((on_a_core - 1) / 2)};
}

Cores& Hardware::cores_of_rank(int rank) {
  rank = folding_.stand_in(rank);
  Cores*& own = proxy_cores_[proxy_key(rank)];
  if (own != nullptr) return *own;
  const std::optional<int>& bound = system_.job().cores_per_rank;
  const Place gpu = gpu_of(rank);
  if (const SharedCores* shared = shared_cores_of(rank)) {
    const Cluster& cluster = system_.cluster();
    const int node = index_of(gpu.machine) * cluster.nodes_per_machine + cluster.node_in_machine(gpu.device);
    own = &cores(fmt::format("node{}", node), shared->count);
  } else if (bound && !system_.plan().settings().ignore_cpu_affinity) {
    own = &cores(fmt::format("rank {}", system_.job_rank(rank)), *bound);
  } else {
    own = &cores_of_cpu(cpu_of(gpu));
  }
  own->add_proxy();
  return *own;
}

std::string Hardware::describe(int machine, DeviceId device) const {
  const Cluster& cluster = system_.cluster();
  const std::string& name = machine_at(machine).devices[device].name;
  if (cluster.machines == 1 || cluster.loopback) return name;
  return fmt::format("{}{}/{}", cluster.nodes_per_machine > 1 ? "domain" : "node", machine, name);
}

std::string Hardware::describe(int machine, Crossing crossing) const {
  const Link& link = machine_at(machine).links[crossing.link];
  if (link.kind == LinkKind::port) return describe(machine, link.a) + (crossing.forward ? " in" : " out");
  return describe(machine, crossing.forward ? link.a : link.b) + " -> " +
         machine_at(machine).devices[crossing.forward ? link.b : link.a].name;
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
      consider(resources.links[i].total(), [&] {
        return describe(machine, Crossing{static_cast<LinkId>(i / 2), i % 2 == 0});
      });
    }
    for (const auto& memory : resources.memories)
      consider(memory.second.total(), [&] { return describe(machine, memory.first) + " memory"; });
  }
  if (fabric_) {
    for (const auto& used : fabric_->used())
      consider(used.second.link.total(), [&] { return fabric_->describe(used.first); });
  }
  for (const auto& proxy : proxies_)
    consider(proxy.second, [&] { return fmt::format("proxy of rank {}", proxy.first.second); });
  for (std::size_t i = 0; i < others_.size(); ++i) consider(others_[i], [&] { return other_names_[i]; });
  return loads;
}

}  // namespace collsim::inline timing

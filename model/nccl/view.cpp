#include "model/nccl/view.hpp"

#include <algorithm>
#include <tuple>

#include "model/nccl/bits.hpp"

namespace collsim::inline nccl {
namespace {

std::vector<DeviceId> pick(const std::vector<DeviceId>& ranked, const std::vector<int>& ranks) {
  std::vector<DeviceId> devices;
  devices.reserve(ranks.size());
  for (const int rank : ranks) devices.push_back(ranked[rank]);
  return devices;
}

/// Of `count` routes, those with the highest rate, and among them the best type.
std::vector<int> best_routes(int count, const auto& route_of) {
  std::vector<int> best;
  for (int i = 0; i < count; ++i) {
    const WireRoute& route = route_of(i);
    if (route.type == PathType::dis) continue;
    if (!best.empty()) {
      const WireRoute& leader = route_of(best[0]);
      const auto order = std::tie(route.rate, leader.type) <=> std::tie(leader.rate, route.type);
      if (std::is_lt(order)) continue;
      if (std::is_gt(order)) best.clear();
    }
    best.push_back(i);
  }
  return best;
}

PathType p2p_level(const Cpu& cpu, int gpus, const Settings& settings) {
  if (settings.p2p_disable) return PathType::loc;
  if (settings.p2p_level) return *settings.p2p_level;
  const bool amd = cpu.vendor == CpuVendor::amd;
  const bool anywhere = settings.release.paths.p2p_across_amd_and_power
                            ? amd || cpu.vendor == CpuVendor::power
                            : amd && gpus <= 2;
  return anywhere ? PathType::sys : PathType::pxb;
}

bool starts_with_c2c(const WireRoute& route, const WireGraph& wire_graph) {
  return !route.wires.empty() && wire_graph.wires()[route.wires[0]].kind == LinkKind::c2c;
}

}  // namespace

View::View(const Cluster& cluster, const std::vector<DeviceId>& ranked, const std::vector<int>& ranks,
           const std::vector<NetDevice>& nics, const Settings& settings)
    : wire_graph_(cluster.machine, pick(ranked, ranks), nics, settings),
      owners_(nics.size()),
      worst_relay_path_(settings.pxn_c2c.value_or(settings.release.paths.pxn_over_c2c) ? PathType::p2c
                                                                                       : PathType::pxb) {
  for (const int rank : ranks) {
    const Device& device = cluster.machine.devices[ranked[rank]];
    gpus_.push_back(
        {ranked[rank], rank, device.host, device.as<Gpu>().index, device.as<Gpu>().compute_capability});
  }
  std::ranges::sort(gpus_, {}, &ViewGpu::device);
  find_routes(cluster.machine, settings);
  choose_gdr(cluster.machine, nics, settings);
  choose_transports(cluster, settings);
  choose_own_nics(settings);
  if (settings.uses_pxn()) {
    choose_pxn();
    choose_own_nics(settings);
  }
}

void View::find_routes(const Machine& machine, const Settings& settings) {
  const std::vector<DeviceId> cpus = machine.all<Cpu>();
  std::vector<int> targets;
  for (const ViewGpu& gpu : gpus_) targets.push_back(gpu.device);
  for (int nic = 0; nic < nic_count(); ++nic) targets.push_back(wire_graph_.vertex_of_nic(nic));
  targets.insert(targets.end(), cpus.begin(), cpus.end());
  for (const DeviceId device : machine.all<NvSwitch>()) targets.push_back(device);

  for (ViewGpu& gpu : gpus_) {
    std::vector<WireRoute> routes = wire_graph_.routes(gpu.device, targets);
    auto route = routes.begin();
    for (int peer = 0; peer < gpu_count(); ++peer) gpu.peers.push_back({std::move(*route++)});
    for (int nic = 0; nic < nic_count(); ++nic, ++route) {
      if (settings.release.paths.has_p2c && route->type == PathType::phb &&
          starts_with_c2c(*route, wire_graph_)) {
        route->type = PathType::p2c;
      }
      gpu.nics.push_back({*route, route->reversed()});
    }
    const auto nearest = std::ranges::min_element(route, route + std::ssize(cpus), {}, &WireRoute::type);
    gpu.cpu = cpus.at(nearest - route);
    gpu.to_cpu = *nearest;
    for (route += std::ssize(cpus); route != routes.end(); ++route) {
      if (route->type == PathType::nvl) gpu.to_switch = *route;
    }
  }
}

void View::choose_gdr(const Machine& machine, const std::vector<NetDevice>& nics, const Settings& settings) {
  const PathRules& rules = settings.release.paths;
  const bool over_c2c = settings.gdr_c2c.value_or(rules.gdr_over_c2c);
  const PathType level = settings.gdr_level.value_or(over_c2c ? PathType::p2c : PathType::pxb);
  for (ViewGpu& gpu : gpus_) {
    const auto on_nvlink = [](const PeerPath& peer) { return peer.route.type == PathType::nvl; };
    const bool reads_well = (gpu.compute_capability >= 80 && !rules.gdr_read_always_needs_nvlink) ||
                            gpu_count() == 1 || std::ranges::any_of(gpu.peers, on_nvlink);
    for (int nic = 0; nic < nic_count(); ++nic) {
      NicPath& path = gpu.nics[nic];
      // The one release that has the variable but no P2C type counts such a path as C2C.
      const bool as_c2c =
          over_c2c && path.out.type == PathType::phb && starts_with_c2c(path.out, wire_graph_);
      path.gdr_receive = nics[nic].gdr && machine.devices[gpu.device].as<Gpu>().gdr &&
                         (as_c2c ? PathType::c2c : path.out.type) <= level;
      path.gdr_send = path.gdr_receive && settings.gdr_read.value_or(reads_well);
      if (path.gdr_receive || path.out.type >= PathType::phb) continue;
      path.out = gpu.to_cpu.then(wire_graph_.routes(gpu.cpu, {wire_graph_.vertex_of_nic(nic)})[0]);
      path.in = path.out.reversed();
    }
  }
}

bool View::network_is_faster(int from, int to) const {
  const Rate direct = gpus_[from].peers[to].route.rate;
  const auto faster = [&](const NicPath& path) {
    return path.out.type <= PathType::pxb && path.out.rate > direct;
  };
  return std::ranges::any_of(gpus_[from].nics, faster) && std::ranges::any_of(gpus_[to].nics, faster);
}

void View::choose_transports(const Cluster& cluster, const Settings& settings) {
  const PathRules& rules = settings.release.paths;
  const PathType level = p2p_level(cluster.machine.devices[gpus_[0].cpu].as<Cpu>(), gpu_count(), settings);
  const bool across_hosts = rules.multi_host_nvlink && settings.mnnvl_enable;
  for (int from = 0; from < gpu_count(); ++from) {
    for (int to = 0; to < gpu_count(); ++to) {
      PeerPath& path = gpus_[from].peers[to];
      const bool same_host = gpus_[from].host == gpus_[to].host;
      const bool direct =
          from == to || (cluster.p2p && path.route.type <= level && (same_host || across_hosts));
      if (!direct && same_host) {
        path.route =
            wire_graph_.routes(gpus_[from].device, {gpus_[to].cpu})[0].then(gpus_[to].to_cpu.reversed());
      }
      const bool possible = direct || (same_host && !settings.shm_disable);
      if (!possible ||
          (rules.net_inside_host && !settings.net_disable_intra && network_is_faster(from, to))) {
        path.route.type = PathType::net;
      } else if (!direct) {
        path.transport = Transport::shm;
      } else {
        path.transport = path.route.type <= PathType::nvb ? Transport::nvlink : Transport::pcie;
      }
      if (path.route.type == PathType::nvb) {
        const auto relay =
            std::ranges::find(gpus_, wire_graph_.wires()[path.route.wires[0]].to, &ViewGpu::device);
        path.relay = static_cast<int>(relay - gpus_.begin());
      }
    }
  }
}

std::vector<int> View::nearest_gpus(int nic) const {
  return best_routes(gpu_count(), [&](int gpu) -> const WireRoute& { return gpus_[gpu].nics[nic].in; });
}

void View::choose_own_nics(const Settings& settings) {
  std::size_t most_turns = 0;
  for (int gpu = 0; gpu < gpu_count(); ++gpu) {
    const std::vector<int> near =
        best_routes(nic_count(), [&](int nic) -> const WireRoute& { return gpus_[gpu].nics[nic].out; });
    if (near.empty()) continue;
    const int count = static_cast<int>(near.size());
    const int sharers = static_cast<int>(nearest_gpus(near[0]).size());
    const int turns =
        std::min(count, settings.nics_per_gpu.value_or(static_cast<int>(ceil_div(count, sharers))));
    const int place = gpus_[gpu].index % sharers;
    const int first = is_power_of_two(count) ? reverse_bits(place, count) : place;
    gpus_[gpu].own_nics.clear();
    for (int turn = 0; turn < turns; ++turn) gpus_[gpu].own_nics.push_back(near[(first + turn) % count]);
    most_turns = std::max(most_turns, gpus_[gpu].own_nics.size());
  }
  // A NIC belongs to the nearest GPU that takes it soonest.
  for (int nic = 0; nic < nic_count(); ++nic) {
    std::size_t soonest = most_turns;
    for (const int gpu : nearest_gpus(nic)) {
      const std::vector<int>& own = gpus_[gpu].own_nics;
      const auto turn = static_cast<std::size_t>(std::ranges::find(own, nic) - own.begin());
      if (turn == own.size() || turn >= soonest) continue;
      soonest = turn;
      owners_[nic] = gpu;
    }
  }
}

bool View::can_relay(int relay, int gpu, int nic) const {
  const ViewGpu& other = gpus_[relay];
  return other.host == gpus_[gpu].host && other.peers[gpu].route.type <= PathType::nvl &&
         other.nics[nic].out.type <= worst_relay_path_ && other.nics[nic].gdr_receive;
}

void View::choose_pxn() {
  for (int nic = 0; nic < nic_count(); ++nic) {
    const std::optional<int> relay = owners_[nic];
    for (int gpu = 0; relay && gpu < gpu_count(); ++gpu) {
      if (gpu == *relay || !can_relay(*relay, gpu, nic)) continue;
      const NicPath& theirs = gpus_[*relay].nics[nic];
      NicPath& path = gpus_[gpu].nics[nic];
      if (theirs.out.rate <= path.out.rate && path.out.type < PathType::phb) continue;
      path.out = gpus_[gpu].peers[*relay].route.then(theirs.out);
      path.out.type = PathType::pxn;
      path.relay = relay;
      path.gdr_send = theirs.gdr_send;
      path.gdr_receive = theirs.gdr_receive;
    }
  }
}

bool View::has_nvswitch() const {
  return std::ranges::all_of(gpus_, [](const ViewGpu& gpu) { return gpu.to_switch.type == PathType::nvl; });
}

std::vector<std::vector<int>> View::islands(PathType worst) const {
  std::vector<std::vector<int>> found;
  std::vector<bool> placed(gpus_.size());
  for (int seed = 0; seed < gpu_count(); ++seed) {
    if (placed[seed]) continue;
    placed[seed] = true;
    std::vector<int> members{seed};
    for (std::size_t next = 0; next < members.size(); ++next) {
      for (int peer = 0; peer < gpu_count(); ++peer) {
        if (placed[peer] || gpus_[members[next]].peers[peer].route.type > worst) continue;
        placed[peer] = true;
        members.push_back(peer);
      }
    }
    for (int& member : members) member = gpus_[member].rank;
    std::ranges::sort(members);
    found.push_back(std::move(members));
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace collsim::inline nccl

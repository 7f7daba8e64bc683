#include "model/nccl/wire_graph.hpp"

#include <algorithm>
#include <tuple>

namespace collsim::inline nccl {
namespace {

constexpr Rate unlimited = 5000_GBps;

double cpu_link_gigabytes(const Cpu& cpu, const PathRules& rules) {
  constexpr int skylake = 0x55;
  constexpr int sapphire_rapids = 0x8f;
  constexpr int emerald_rapids = 0xcf;
  switch (cpu.vendor) {
    case CpuVendor::intel:
      if (cpu.family != 6 || cpu.model < skylake) return 6;
      if (!rules.knows_newer_xeons || cpu.model < sapphire_rapids) return rules.skylake_link;
      return cpu.model < emerald_rapids ? 22 : 40;
    case CpuVendor::amd: return rules.amd_link;
    case CpuVendor::power: return 32;
    case CpuVendor::zhaoxin: return cpu.family == 7 && cpu.model == 0x5b ? 9 : 6;
    case CpuVendor::arm: break;
  }
  return 6;
}

Rate planned_rate(const Machine& machine, const Link& link, const PathRules& rules) {
  switch (link.kind) {
    case LinkKind::nvlink: {
      const Device& gpu = machine.devices[machine.devices[link.a].is<Gpu>() ? link.a : link.b];
      return nvlink_rate(gpu.as<Gpu>().compute_capability, rules) * link.lanes;
    }
    case LinkKind::pcie:  // 12 GB/s for 16 lanes of Gen3, doubling with each generation
      return 12_GBps * (link.lanes / 16.0 * (1 << (link.generation > 0 ? link.generation : 3)) / 8);
    case LinkKind::cpu_link:
      return Rate::from_gigabytes(cpu_link_gigabytes(machine.devices[link.a].as<Cpu>(), rules));
    case LinkKind::internal: return unlimited;
    case LinkKind::c2c:
    case LinkKind::port: break;
  }
  return link.rate;
}

PathType type_of(const Machine& machine, const Link& link) {
  if (link.kind == LinkKind::nvlink) return PathType::nvl;
  if (link.kind == LinkKind::c2c) return PathType::c2c;
  if (link.kind == LinkKind::cpu_link) return PathType::sys;
  const Device& a = machine.devices[link.a];
  const Device& b = machine.devices[link.b];
  if (a.is<Cpu>() || b.is<Cpu>()) return PathType::phb;
  return a.is<PcieSwitch>() && b.is<PcieSwitch>() ? PathType::pxb : PathType::pix;
}

/// The best way to a vertex found so far.
struct Label {
  PathType type = PathType::dis;
  Rate rate;
  int hops = 0;
  int last_wire = 0;

  bool beats(const Label& other) const {
    return std::tie(type, other.rate, hops) < std::tie(other.type, rate, other.hops);
  }
};

}  // namespace

Rate nvlink_rate(int compute_capability, const PathRules& rules) {
  if (compute_capability < 70) return 18_GBps;
  if (compute_capability == 86) return 12_GBps;
  return Rate::from_gigabytes(rules.nvlink[gpu_class(compute_capability)]);
}

WireRoute WireRoute::reversed() const {
  WireRoute back{type, rate, {wires.rbegin(), wires.rend()}};
  for (int& wire : back.wires) wire ^= 1;
  return back;
}

WireRoute WireRoute::then(const WireRoute& next) const {
  WireRoute both{std::max(type, next.type), std::min(rate, next.rate), wires};
  both.wires.insert(both.wires.end(), next.wires.begin(), next.wires.end());
  return both;
}

WireGraph::WireGraph(const Machine& machine, const std::vector<DeviceId>& gpus,
                     const std::vector<NetDevice>& nics, const Settings& settings)
    : wires_from_(machine.devices.size()),
      is_gpu_(machine.devices.size()),
      through_gpus_(!settings.nvb_disable) {
  const PathRules& rules = settings.release.paths;
  for (const DeviceId gpu : gpus) is_gpu_[gpu] = true;
  const auto left_out = [&](DeviceId device) {
    return machine.devices[device].is<Gpu>() && !is_gpu_[device];
  };
  for (const Link& link : machine.links) {
    if (link.kind == LinkKind::port || left_out(link.a) || left_out(link.b)) continue;
    join(link.a, link.b, link.kind, type_of(machine, link), planned_rate(machine, link, rules));
  }
  for (const NetDevice& nic : nics) {
    int card = nic.parent;
    if (nic.uplinks.size() > 1) {  // several cards become one that is as wide as all of them
      Rate width;
      for (const LinkId uplink : nic.uplinks)
        width = width + planned_rate(machine, machine.links[uplink], rules);
      card = add_vertex();
      join(card, nic.parent, LinkKind::pcie,
           machine.devices[nic.parent].is<Cpu>() ? PathType::phb : PathType::pix, width);
    }
    nic_vertices_.push_back(add_vertex());
    join(nic_vertices_.back(), card, LinkKind::port, PathType::loc, nic.rate);
  }
}

int WireGraph::add_vertex() {
  wires_from_.emplace_back();
  return static_cast<int>(wires_from_.size()) - 1;
}

void WireGraph::join(int a, int b, LinkKind kind, PathType type, Rate rate) {
  for (const int wire : wires_from_[a]) {
    if (wires_[wire].to != b || wires_[wire].kind != kind) continue;
    wires_[wire].rate = wires_[wire ^ 1].rate = wires_[wire].rate + rate;
    return;
  }
  for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
    wires_from_[from].push_back(static_cast<int>(wires_.size()));
    wires_.push_back({to, kind, type, rate});
  }
}

std::vector<WireRoute> WireGraph::routes(int from, const std::vector<int>& targets) const {
  std::vector<Label> labels(wires_from_.size());
  labels[from] = {PathType::loc, unlimited};
  std::vector<int> queue{from};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int vertex = queue[next];
    const Label here = labels[vertex];
    // A GPU passes traffic on only from one NVLink neighbour to another.
    const bool relaying = vertex != from && is_gpu(vertex);
    if (relaying && !(through_gpus_ && here.hops == 1 && here.type == PathType::nvl)) continue;
    for (const int id : wires_from_[vertex]) {
      const RatedWire& wire = wires_[id];
      if (relaying && !(wire.kind == LinkKind::nvlink && is_gpu(wire.to))) continue;
      const Label there{std::max(here.type, relaying ? PathType::nvb : wire.type),
                        std::min(here.rate, wire.rate), here.hops + 1, id};
      if (!there.beats(labels[wire.to])) continue;
      labels[wire.to] = there;
      queue.push_back(wire.to);
    }
  }

  std::vector<WireRoute> found;
  found.reserve(targets.size());
  for (const int target : targets) {
    WireRoute& route = found.emplace_back(WireRoute{labels[target].type, labels[target].rate});
    if (route.type == PathType::dis) continue;
    route.wires.reserve(labels[target].hops);
    for (int at = target; at != from; at = wires_[route.wires.back() ^ 1].to)
      route.wires.push_back(labels[at].last_wire);
    std::ranges::reverse(route.wires);
  }
  return found;
}

}  // namespace collsim::inline nccl

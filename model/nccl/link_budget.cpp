#include "model/nccl/link_budget.hpp"

#include <algorithm>
#include <cmath>

namespace collsim::inline nccl {
namespace {

constexpr int whole = 40;
/// Intel's root complex cuts peer traffic into small packets.
constexpr int with_intel_overhead = whole * 6 / 5;
constexpr int read_requests = whole / 8;  // what a NIC's writes cost the other way, before Ampere

LinkBudget::Claim claim_for(const WireRoute& route, const WireRoute& opposite, const WireGraph& wire_graph,
                            bool on_intel) {
  LinkBudget::Claim claim{.hops = static_cast<int>(route.wires.size()),
                          .type = route.type,
                          .two_way_type = std::max(route.type, opposite.type)};
  claim.charges.reserve(route.wires.size());
  for (const int wire : route.wires) {
    const bool overhead =
        on_intel && route.type == PathType::phb && wire_graph.wires()[wire].kind == LinkKind::pcie;
    claim.charges.push_back({wire, overhead ? with_intel_overhead : whole});
  }
  return claim;
}

}  // namespace

int LinkBudget::megabytes(Rate rate) {
  constexpr double most = 1e9;
  return static_cast<int>(std::lround(std::min(rate.gigabytes() * 1e3, most)));
}

LinkBudget::LinkBudget(const Machine& machine, const View& view) : view_(view), gpus_(view.gpu_count()) {
  const WireGraph& wire_graph = view.wire_graph();
  const auto on_intel = [&](const ViewGpu& gpu) {
    return machine.devices[gpu.cpu].as<Cpu>().vendor == CpuVendor::intel;
  };
  for (const RatedWire& wire : wire_graph.wires())
    left_.push_back(std::int64_t{whole} * megabytes(wire.rate));
  for (int from = 0; from < gpus_; ++from) {
    const ViewGpu& gpu = view.gpus()[from];
    for (int to = 0; to < gpus_; ++to) {
      between_.push_back(
          claim_for(gpu.peers[to].route, view.gpus()[to].peers[from].route, wire_graph, on_intel(gpu)));
    }
  }
  for (int nic = 0; nic < view.nic_count(); ++nic) {
    for (const ViewGpu& gpu : view.gpus()) {
      const NicPath& path = gpu.nics[nic];
      to_nic_.push_back(claim_for(path.out, path.in, wire_graph, on_intel(gpu)));
      from_nic_.push_back(claim_for(path.in, path.out, wire_graph, false));
      if (gpu.compute_capability < 80 && !path.in.wires.empty()) {
        from_nic_.back().charges.push_back({path.in.wires.back() ^ 1, read_requests});
      }
    }
  }
}

LinkBudget::Claim LinkBudget::nvls(int head) const {
  Claim claim{.type = PathType::nvl, .two_way_type = PathType::nvl};
  for (int gpu = 0; gpu < gpus_; ++gpu) {
    const int wire = view_.gpus()[gpu].to_switch.wires[0];
    for (const int way : {wire, wire ^ 1}) claim.charges.push_back({way, gpu == head ? 2 * whole : whole});
  }
  return claim;
}

LinkBudget::Claim LinkBudget::star(int head) const {
  Claim claim{.type = PathType::loc};
  for (int gpu = 0; gpu < gpus_; ++gpu) {
    if (gpu == head) continue;
    for (const Claim* way : {&between(head, gpu), &between(gpu, head)}) {
      claim.charges.insert(claim.charges.end(), way->charges.begin(), way->charges.end());
      claim.type = claim.two_way_type = std::max(claim.type, way->type);
    }
  }
  return claim;
}

std::int64_t LinkBudget::pcie_left(int gpu) const {
  const WireGraph& wire_graph = view_.wire_graph();
  for (const int wire : wire_graph.wires_from(view_.gpus()[gpu].device)) {
    if (wire_graph.wires()[wire].kind == LinkKind::pcie) return std::min(left_[wire], left_[wire ^ 1]);
  }
  return 0;
}

}  // namespace collsim::inline nccl

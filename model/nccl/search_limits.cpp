#include "model/nccl/search_limits.hpp"

#include <algorithm>

namespace collsim::inline nccl {
namespace {

const SearchRules::Rates& rates_for(int compute_capability, const SearchRules& rules) {
  if (compute_capability >= 100 && rules.blackwell) return *rules.blackwell;
  return compute_capability >= 90 && rules.hopper ? *rules.hopper : rules.before_hopper;
}

void note_paths(const ViewGpu& gpu, bool networked, SearchLimits& limits) {
  for (const PeerPath& peer : gpu.peers) {
    if (peer.route.type == PathType::loc && gpu.peers.size() > 1) continue;
    limits.intra_types.insert(std::min(peer.route.type, PathType::sys));
    if (!networked) limits.fastest_path = std::max(limits.fastest_path, peer.route.rate);
  }
  if (!networked) return;
  for (const NicPath& path : gpu.nics) {
    if (path.out.type != PathType::dis) limits.inter_types.insert(path.out.type);
    limits.fastest_path = std::max(limits.fastest_path, path.out.rate);
  }
}

void note_links(const ViewGpu& gpu, const WireGraph& wire_graph, SearchLimits& limits) {
  Rate nvlinks;
  for (const int id : wire_graph.wires_from(gpu.device)) {
    const RatedWire& wire = wire_graph.wires()[id];
    if (wire.kind == LinkKind::nvlink) {
      nvlinks = nvlinks + wire.rate;
    } else {
      limits.host_links.push_back(wire.rate);
    }
    limits.gpu_total =
        std::max({limits.gpu_total, nvlinks, wire.kind == LinkKind::pcie ? wire.rate : Rate()});
  }
}

}  // namespace

SearchLimits search_limits(const View& view, const std::vector<NetDevice>& nics, const SearchRules& rules,
                           bool networked) {
  SearchLimits limits{
      std::ranges::min_element(view.gpus(), {}, &ViewGpu::compute_capability)->compute_capability};
  const SearchRules::Rates& rates = rates_for(limits.compute_capability, rules);
  for (const double rate : networked ? rates.several_nodes : rates.one_node) {
    limits.rates.push_back(Rate::from_gigabytes(rate));
  }
  for (const ViewGpu& gpu : view.gpus()) {
    note_paths(gpu, networked, limits);
    note_links(gpu, view.wire_graph(), limits);
  }
  for (int nic = 0; nic < view.nic_count(); ++nic) {
    if (!view.nearest_gpus(nic).empty()) limits.ports.push_back(nics[nic].rate);
  }
  if (!networked) limits.inter_types = {PathType::pix};
  return limits;
}

}  // namespace collsim::inline nccl

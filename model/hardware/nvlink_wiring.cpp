#include "model/hardware/nvlink_wiring.hpp"

#include <algorithm>

namespace collsim::inline hardware {
namespace {

template <class Links>
const Link* common_link(const Links& links, int wanted) {
  if (links.empty() || std::ssize(links) != wanted) return nullptr;
  const Link* first = links.begin()->second;
  const auto alike = [&](const auto& entry) {
    return entry.second->lanes == first->lanes && entry.second->rate == first->rate;
  };
  return std::ranges::all_of(links, alike) ? first : nullptr;
}

}  // namespace

NvLinkWiring::NvLinkWiring(const Machine& machine, int gpu_count) : gpus(gpu_count) {
  for (const Link& link : machine.links) {
    if (link.kind != LinkKind::nvlink) continue;
    const int rank = machine.devices[link.a].as<Gpu>().rank;
    const auto* peer = std::get_if<Gpu>(&machine.devices[link.b].part);
    if (rank >= gpus) continue;
    if (peer == nullptr) {
      to_switch[rank] = &link;
    } else if (peer->rank < gpus) {
      pairs[std::minmax(rank, peer->rank)] = &link;
    }
  }
}

const Link* NvLinkWiring::uniform_switch() const { return common_link(to_switch, gpus); }
const Link* NvLinkWiring::uniform_mesh() const { return common_link(pairs, gpus * (gpus - 1) / 2); }

}  // namespace collsim::inline hardware

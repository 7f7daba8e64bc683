// Channels, parts, protocol and chunks of sends and receives (graph/paths.cc, init.cc, enqueue.cc).

#include "model/nccl/p2p.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <utility>

#include "model/nccl/bits.hpp"
#include "model/nccl/work.hpp"

namespace collsim {
namespace {

/// The channels that a GPU wants for a peer across the network.
int net_peer_wish(const Communicator& comm, const Communicator::Node& node, int gpu) {
  const View& view = node.view;
  const Settings& settings = comm.settings;
  if (settings.channels_per_net_peer) return *settings.channels_per_net_peer;
  if (settings.release.p2p.net_peer == NetPeerRule::two) return 2;

  // Count the NICs that it takes to fill the GPU's link to its host.
  const ViewGpu& self = view.gpus()[gpu];
  const Rate host_link = view.wire_graph().wires()[self.to_cpu.wires.at(0)].rate;
  int nics = 0;
  Rate total;
  for (const int nic : self.own_nics) {
    if (total >= host_link) break;
    total = total + node.nics[nic].rate;
    ++nics;
  }
  if (settings.release.p2p.net_peer == NetPeerRule::by_nic_count) {
    return std::max(nics, 2 * comm.ranks > 4 * comm.layout.p2p_channels ? 1 : 2);
  }
  return std::max(nics,
                  static_cast<int>(std::ceil(total.gigabytes() / settings.p2p_per_channel_net_gigabytes)));
}

int local_peer_wish(const Communicator& comm, const ViewGpu& gpu, const WireRoute& route) {
  if (route.type != PathType::nvl) return 2;
  const double links = ratio(route.rate, nvlink_rate(gpu.compute_capability, comm.settings.release.paths));
  return 2 * std::max(1, static_cast<int>(std::lround(links)));
}

int halved_while(int value, const auto& too_many) {
  while (value > 1 && too_many(std::int64_t{value})) value /= 2;
  return value;
}

Bytes base_chunk(const Communicator& comm) {
  const Settings& settings = comm.settings;
  const P2pRules& rules = settings.release.p2p;
  Bytes chunk;
  if (comm.nodes > 1) {
    const bool grace_blackwell = comm.cpu == CpuVendor::arm && comm.gpu() == GpuClass::blackwell;
    chunk = settings.p2p_net_chunk.value_or(grace_blackwell ? rules.grace_blackwell_net_chunk : 128_KiB);
  } else if (comm.machine_nodes[0].view.islands(PathType::nvb).size() == 1) {
    chunk = settings.p2p_nvl_chunk.value_or(rules.nvlink_chunk);
  } else {
    chunk = settings.p2p_pci_chunk.value_or(rules.pcie_chunk);
  }
  return std::min(chunk, comm.buffer(Protocol::simple) / buffer_slots);
}

int count_parts(const Communicator& comm, Bytes message, Bytes chunk, int per_peer) {
  const P2pRules& rules = comm.settings.release.p2p;
  const bool one_node = comm.nodes == 1;
  const Bytes smallest = chunk / (one_node ? 8 : rules.smallest_net_parts_per_chunk);
  const Bytes largest = one_node ? chunk * 32 : chunk;
  const int uncrowded = halved_while(per_peer, [&](std::int64_t count) {
    return (one_node || !rules.narrows_only_on_one_node) && count * comm.ranks > comm.layout.p2p_channels;
  });
  int parts = static_cast<int>(std::clamp<std::int64_t>(ceil_div(message, smallest), 1, uncrowded));
  while (ceil_div(message, parts) > largest && 2 * parts <= per_peer) parts *= 2;
  return parts;
}

int channels_in_use(const Layout& layout, Collective collective, int parts) {
  const int ranks = layout.ranks();
  std::bitset<64> used;
  const auto use = [&](int round) {
    for (int part = 0; part < parts; ++part) used.set(layout.p2p_channel(round, part));
  };
  if (collective == Collective::sendrecv) {
    // Rank 0 is as busy as any: it has a neighbour on each side of a node's edge.
    const std::vector<P2pRound> rounds = layout.p2p_rounds(0);
    for (int round = 0; round < ranks; ++round) {
      if (rounds[round].send_to == 1 % ranks || rounds[round].receive_from == ranks - 1) use(round);
    }
  } else {
    for (int round = 0; round < ranks && std::cmp_less(used.count(), layout.p2p_channels); ++round)
      use(round);
  }
  return static_cast<int>(used.count());
}

}  // namespace

int p2p_channels(const Communicator& comm) {
  const Settings& settings = comm.settings;
  return power_of_two_above(
      std::max(settings.min_p2p_channels, std::min(comm.channels, settings.max_p2p_channels)));
}

int p2p_channels_per_peer(const Communicator& comm, int peers) {
  const int channels = comm.layout.p2p_channels;
  int wish = channels;
  for (const Communicator::Node& node : comm.machine_nodes) {
    for (int index = 0; index < node.view.gpu_count(); ++index) {
      const ViewGpu& gpu = node.view.gpus()[index];
      if (comm.nodes > 1) wish = std::min(wish, net_peer_wish(comm, node, index));
      for (const PeerPath& peer : gpu.peers) {
        if (peer.route.type != PathType::loc) wish = std::min(wish, local_peer_wish(comm, gpu, peer.route));
      }
    }
  }
  const P2pRules& rules = comm.settings.release.p2p;
  return halved_while(power_of_two_above(wish), [&](std::int64_t count) {
    if (comm.nodes == 1)
      return rules.narrows_only_on_one_node && count * comm.ranks > 4 * std::int64_t{channels};
    return rules.net_peer == NetPeerRule::by_bandwidth && !comm.settings.channels_per_net_peer &&
           count * ceil_div(std::min(peers, comm.ranks), p2p_rounds_per_batch) > channels;
  });
}

Choice choose_p2p(const Communicator& comm, const Call& call) {
  const Settings& settings = comm.settings;
  const P2pRules& rules = settings.release.p2p;
  // nccl-tests' sendrecv tells NCCL that each rank has only two peers.
  const bool two_peers =
      call.collective == Collective::sendrecv && rules.sendrecv_declares_peers && !settings.p2p_max_peers;
  const int per_peer = two_peers ? p2p_channels_per_peer(comm, 2) : comm.layout.p2p_channels_per_peer;
  const Bytes message = call.block(comm.ranks);
  const Bytes chunk = base_chunk(comm);
  const int parts = count_parts(comm, message, chunk, per_peer);
  const bool small =
      rules.ll != P2pLlRule::never &&
      message <= settings.p2p_ll_threshold * (rules.ll == P2pLlRule::per_peer_channel ? per_peer : parts);

  Choice choice{.algorithm = Algorithm::p2p,
                .protocol = small ? Protocol::ll : Protocol::simple,
                .shares = cut(message, round_up(ceil_div(message, parts), 4_KiB)),
                .warps = 20,
                .network_protocol = small && settings.p2p_net_ll ? Protocol::ll : Protocol::simple};
  const auto chunk_for = [&](Protocol protocol, Bytes simple) {
    if (protocol == Protocol::ll) return slot_payload(comm, protocol);
    return std::min(settings.p2p_chunk.value_or(simple), chunk);
  };
  choice.chunk = chunk_for(choice.protocol, chunk);
  choice.network_chunk = chunk_for(choice.network_protocol, chunk / (message < chunk       ? 4
                                                                     : message < chunk * 8 ? 2
                                                                                           : 1));
  choice.channels = channels_in_use(comm.layout, call.collective, static_cast<int>(choice.shares.size()));
  return choice;
}

}  // namespace collsim

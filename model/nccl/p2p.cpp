// Channels, parts, protocol and chunks of sends and receives (graph/paths.cc, init.cc, enqueue.cc).

#include "model/nccl/p2p.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <utility>

#include "model/nccl/bits.hpp"
#include "model/nccl/communicator.hpp"
#include "model/nccl/p2p_order.hpp"
#include "model/nccl/traffic.hpp"
#include "model/nccl/work.hpp"

namespace collsim::inline nccl {
namespace {

/// The channels that a GPU wants for a peer across the network.
int net_peer_wish(const Communicator& comm, const Communicator::Node& node, int gpu) {
  const Settings& settings = comm.settings;
  if (settings.channels_per_net_peer) return *settings.channels_per_net_peer;
  if (settings.release.p2p.net_peer == NetPeerRule::one) return 1;
  if (settings.release.p2p.net_peer == NetPeerRule::two) return 2;

  const auto [nics, total] = node.nics_to_fill(node.view.gpus()[gpu]);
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

bool has_only_nvlink(const Communicator& comm) {
  return std::ranges::all_of(comm.machine_nodes, [](const Communicator::Node& node) {
    return node.view.islands(PathType::nvb).size() == 1;
  });
}

Bytes base_chunk(const Communicator& comm) {
  const Settings& settings = comm.settings;
  const P2pRules& rules = settings.release.p2p;
  Bytes chunk;
  if (comm.nodes > 1) {
    const bool grace_blackwell = comm.cpu == CpuVendor::arm && comm.gpu() == GpuClass::blackwell;
    chunk = settings.p2p_net_chunk.value_or(grace_blackwell ? rules.grace_blackwell_net_chunk : 128_KiB);
  } else if (has_only_nvlink(comm)) {
    chunk = settings.p2p_nvl_chunk.value_or(rules.nvlink_chunk);
  } else {
    chunk = settings.p2p_pci_chunk.value_or(rules.pcie_chunk);
  }
  return std::min(chunk, comm.buffer(Protocol::simple) / buffer_slots);
}

MessageRules message_rules(const Communicator& comm, int per_peer, Registration registration) {
  const Settings& settings = comm.settings;
  const P2pRules& rules = settings.release.p2p;
  const bool one_node = comm.nodes == 1;
  const Bytes chunk = base_chunk(comm);
  const int parts_that_fit = halved_while(per_peer, [&](std::int64_t count) {
    return (one_node || !rules.narrows_only_on_one_node) && count * comm.ranks > comm.layout.p2p_channels;
  });
  return {
      .smallest_part = chunk / (one_node ? 8 : rules.smallest_net_parts_per_chunk),
      .largest_part = one_node ? chunk * 32 : chunk,
      .usual_parts = rules.slots_a_part ? per_peer : parts_that_fit,
      .most_parts = per_peer,
      .ll_threshold = rules.ll == P2pLlRule::never ? std::nullopt : std::optional(settings.p2p_ll_threshold),
      .ll_counts_most_parts = rules.ll == P2pLlRule::per_peer_channel,
      .ll_over_network = settings.p2p_net_ll,
      .ll_chunk = slot_payload(comm, Protocol::ll),
      .simple_chunk = chunk,
      .given_chunk = settings.p2p_chunk,
      .part_grain =
          rules.slots_a_part ? comm.buffer(Protocol::simple) / buffer_slots * *rules.slots_a_part : 4_KiB,
      .whole_to_peers = registration.with_peers && settings.release.buffers.sends_whole_parts_to_peers &&
                        has_only_nvlink(comm),
      .whole_over_network = registration.nics != NicAccess::staged};
}

int channels_of_hottest_rank(const Layout& layout, const Call& call, const MessageRules& rules) {
  const int rank = call.traffic->hottest().rank;
  const P2pOrder order(layout);
  std::bitset<64> used;
  for (int round = 0; round < call.traffic->ranks(); ++round) {
    for (const Bytes message : {call.traffic->message(call, rank, order.send_to(rank, round)).size,
                                call.traffic->message(call, order.receive_from(rank, round), rank).size}) {
      const Bytes part_size = rules.cut(message, false).part;
      for (int part = 0; part_size * part < message; ++part) used.set(order.channel(round, part));
    }
  }
  return static_cast<int>(used.count());
}

int channels_in_use(const Layout& layout, Collective collective, int parts) {
  const int ranks = layout.ranks();
  const P2pOrder order(layout);
  std::bitset<64> used;
  const auto use = [&](int round) {
    for (int part = 0; part < parts; ++part) used.set(order.channel(round, part));
  };
  if (collective == Collective::sendrecv) {
    // Rank 0 is as busy as any: it has a neighbour on each side of a node's edge.
    use(order.round_of(0, 1 % ranks));
    use(order.round_of(ranks - 1, 0));
  } else {
    for (int round = 0; round < ranks && std::cmp_less(used.count(), layout.p2p_channels); ++round)
      use(round);
  }
  return static_cast<int>(used.count());
}

}  // namespace

MessageCut MessageRules::cut(Bytes message, bool over_network) const {
  // Uneven traffic cuts millions of messages, so this divides as little as it can.
  int parts = 1;
  while (parts < usual_parts && message > smallest_part * parts) ++parts;
  while (message > largest_part * parts && 2 * parts <= most_parts) parts *= 2;
  const Bytes part = part_grain * ceil_div(message, part_grain * parts);
  const bool small = ll_threshold && message <= *ll_threshold * (ll_counts_most_parts ? most_parts : parts);
  if (small && (ll_over_network || !over_network)) return {part, Protocol::ll, ll_chunk};
  if (over_network ? whole_over_network : whole_to_peers) return {part, Protocol::simple, unstaged_chunk};
  const int finer = !over_network || message >= simple_chunk * 8 ? 1 : message >= simple_chunk ? 2 : 4;
  return {part, Protocol::simple, std::min(given_chunk.value_or(simple_chunk / finer), simple_chunk)};
}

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

Choice choose_p2p(const Communicator& comm, const Call& call, Registration registration) {
  const Settings& settings = comm.settings;
  const P2pRules& rules = settings.release.p2p;
  // nccl-tests' sendrecv tells NCCL that each rank has only two peers.
  const bool two_peers =
      call.collective == Collective::sendrecv && rules.sendrecv_declares_peers && !settings.p2p_max_peers;
  const int per_peer = two_peers ? p2p_channels_per_peer(comm, 2) : comm.layout.p2p_channels_per_peer;
  const MessageRules messages = message_rules(comm, per_peer, registration);
  const Bytes message = call.block(comm.ranks);
  const MessageCut local = messages.cut(message, false);
  const MessageCut remote = messages.cut(message, true);
  Choice choice{.algorithm = Algorithm::p2p,
                .protocol = local.protocol,
                .shares = cut(message, local.part),
                .chunk = local.chunk,
                .warps = 20,
                .network_protocol = remote.protocol,
                .network_chunk = remote.chunk};
  // Of uneven messages, any may be large enough for Simple.
  const bool uneven = call.collective == Collective::alltoallv;
  if (uneven || local.protocol == Protocol::simple) choice.registered = registration.with_peers;
  if (uneven || remote.protocol == Protocol::simple) choice.nics = registration.nics;
  if (uneven) {
    choice.messages = std::make_shared<const MessageRules>(messages);
    choice.channels = channels_of_hottest_rank(comm.layout, call, messages);
  } else {
    choice.channels = channels_in_use(comm.layout, call.collective, static_cast<int>(choice.shares.size()));
  }
  return choice;
}

}  // namespace collsim::inline nccl

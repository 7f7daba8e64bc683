// Which calls work on registered buffers, and with how many channels (register/coll_reg.cc,
// transport/nvls.cc, enqueue.cc). Calls are out of place, as in the first half of nccl-tests' table.

#include "model/nccl/registration.hpp"

#include <algorithm>

#include "model/nccl/communicator.hpp"
#include "model/nccl/tuning.hpp"

namespace collsim::inline nccl {
namespace {

bool all_peers_are_direct(const Communicator& comm) {
  for (const Communicator::Node& node : comm.machine_nodes) {
    for (const ViewGpu& gpu : node.view.gpus()) {
      for (const PeerPath& peer : gpu.peers) {
        const bool p2p = peer.transport == Transport::nvlink || peer.transport == Transport::pcie;
        if (peer.route.type != PathType::loc && (!p2p || peer.relay)) return false;
      }
    }
  }
  return true;
}

bool nvlink_spans_hosts(const Communicator& comm) {
  return std::ranges::any_of(comm.machine_nodes, [](const Communicator::Node& node) {
    return node.view.gpus().front().host != node.view.gpus().back().host;
  });
}

/// The blocks that a node's heads need between them to fill NVLink without staging.
int blocks_of_all_heads(const Communicator& comm, const Call& call) {
  const bool blackwell = comm.gpu() == GpuClass::blackwell;
  const bool all_reduce = call.collective == Collective::all_reduce;
  const bool scatters = call.collective == Collective::reduce_scatter;
  if (comm.nodes == 1) {
    if (scatters) return blackwell ? 48 : 40;
    return all_reduce && blackwell ? 64 : 32;
  }
  if (blackwell && all_reduce) return comm.nic_path_rate >= 96_GBps ? 80 : 56;
  const bool fast =
      blackwell && scatters && estimated_rate(comm, call, Algorithm::nvls, Protocol::simple) > 400_GBps;
  return fast ? 56 : 48;
}

using Obstacle = std::optional<std::string_view>;

Obstacle obstacle_for_all(const Communicator& comm, const Job& job, const Call& call, Algorithm algorithm,
                          Protocol protocol) {
  const Settings& settings = comm.settings;
  const BufferRules& rules = settings.release.buffers;
  if (!rules.registers_for_nvls) return "registration came with NCCL 2.19";
  if (!(job.buffers != BufferKind::plain && settings.local_register) &&
      !(job.graph && settings.graph_register))
    return "NCCL_LOCAL_REGISTER turns it off";
  if (uses_nvswitch(algorithm)) {
    if (job.gpus_per_thread > 1) return "NVLS registers buffers only with a process for each GPU";
    if (nvlink_spans_hosts(comm)) return "NVLS does not register buffers where NVLink joins hosts";
    return call.op == ReduceOp::mulsum ? Obstacle("NVLS stages the data for this operator") : std::nullopt;
  }
  if (algorithm == Algorithm::pat) return "PAT always uses NCCL's own buffers";
  if (is_collnet(algorithm) || is_what_if(algorithm) || is_deepep(algorithm) ||
      call.collective == Collective::transfer)
    return "the model has it only for Ring, Tree, NVLS, NVLSTree, and sends and receives";
  if (protocol != Protocol::simple) return "LL and LL128 always use NCCL's own buffers";
  if (call.collective == Collective::reduce_scatter || call.collective == Collective::reduce)
    return "a ring passes partial sums through NCCL's own buffers";
  if (algorithm == Algorithm::p2p && has_root(call.collective) && rules.gather_and_scatter_need_graph &&
      !job.graph)
    return "from NCCL 2.29, gather and scatter use it only in a graph";
  if (comm.ranks == 1) return "one rank has no peer";
  return std::nullopt;
}

Obstacle obstacle_for_peers(const Communicator& comm, Algorithm algorithm) {
  if (uses_nvswitch(algorithm)) return std::nullopt;
  if (comm.ranks == comm.nodes) return "no rank has a peer in its node";
  if (!comm.settings.release.buffers.registers_for_peers) return "GPUs of a node use it from NCCL 2.23";
  if (!all_peers_are_direct(comm)) return "it needs peer-to-peer between all GPUs of a node";
  return std::nullopt;
}

constexpr std::string_view needs_gdr = "a NIC needs GPUDirect for it";

Obstacle obstacle_for_rings_nics(const Communicator& comm, const Call& call) {
  if (!comm.settings.release.buffers.registers_rings_with_nics) return "a ring's NICs use it from NCCL 2.24";
  if (call.collective == Collective::all_reduce && (call.op == ReduceOp::avg || call.op == ReduceOp::mulsum))
    return "a ring stages the data for this operator";
  for (const Communicator::Node& node : comm.machine_nodes) {
    for (const Itinerary& ring : node.searches.ring.itineraries) {
      const NicPath& out = node.view.gpus()[ring.gpus.back()].nics[ring.exit];
      if (out.relay) return "a ring sends through PXN";
      if (!out.gdr_send || !node.view.gpus()[ring.gpus.front()].nics[ring.entry].gdr_receive)
        return needs_gdr;
    }
  }
  return std::nullopt;
}

Obstacle obstacle_for_sends_nics(const Communicator& comm) {
  if (!comm.settings.release.buffers.registers_sends_with_nics) return "NICs use it for sends from NCCL 2.20";
  for (const Communicator::Node& node : comm.machine_nodes) {
    // That is the rule from 2.26. Earlier releases still register the sends that PXN leaves alone.
    if (comm.settings.uses_pxn() && node.view.gpu_count() > 1 && node.view.islands(PathType::nvb).size() == 1)
      return "sends may go through PXN, unless NCCL_PXN_DISABLE=1";
    for (const ViewGpu& gpu : node.view.gpus()) {
      for (const int nic : gpu.own_nics) {
        if (!gpu.nics[nic].gdr_send || !gpu.nics[nic].gdr_receive) return needs_gdr;
      }
    }
  }
  return std::nullopt;
}

/// Of a job with several nodes.
Obstacle obstacle_for_nics(const Communicator& comm, const Call& call, Algorithm algorithm) {
  if (comm.network == NetworkKind::tcpx) return "TCPX receives into its own buffers";
  if (algorithm == Algorithm::ring) return obstacle_for_rings_nics(comm, call);
  if (algorithm == Algorithm::p2p) return obstacle_for_sends_nics(comm);
  return "a tree's NICs always use NCCL's own buffers";
}

int offloaded_channels(const Communicator& comm) {
  if (!comm.settings.release.buffers.offloads_to_each_nic) return 1;
  int wish = comm.channels;
  for (const Communicator::Node& node : comm.machine_nodes)
    wish = std::min(wish, node.nics_to_fill(node.view.gpus().front()).nics);
  return std::clamp(std::max(wish, comm.settings.min_ctas), 1, comm.channels);
}

}  // namespace

Registration find_registration(const Communicator& comm, const Job& job, const Call& call,
                               Algorithm algorithm, Protocol protocol) {
  if (obstacle_for_all(comm, job, call, algorithm, protocol)) return {};
  Registration found{.with_peers = !obstacle_for_peers(comm, algorithm)};
  if (comm.nodes == 1 || obstacle_for_nics(comm, call, algorithm)) return found;
  const bool only_forwards =
      algorithm == Algorithm::ring && comm.ranks == comm.nodes && !reduces(call.collective);
  found.nics = only_forwards ? NicAccess::offloaded : NicAccess::direct;
  return found;
}

std::optional<std::string_view> why_not_registered(const Communicator& comm, const Job& job, const Call& call,
                                                   Algorithm algorithm, Protocol protocol) {
  if (const Obstacle obstacle = obstacle_for_all(comm, job, call, algorithm, protocol)) return obstacle;
  const Obstacle for_peers = obstacle_for_peers(comm, algorithm);
  return for_peers && comm.nodes > 1 ? obstacle_for_nics(comm, call, algorithm) : for_peers;
}

int registered_channels(const Communicator& comm, const Call& call, Algorithm algorithm,
                        Registration registration, int usual) {
  const Settings& settings = comm.settings;
  if (registration.nics == NicAccess::offloaded) return offloaded_channels(comm);
  if (!registration.with_peers) return usual;
  if (!uses_nvswitch(algorithm)) return comm.nodes == 1 && usual <= 24 ? std::min(usual, 16) : usual;
  const int wish =
      settings.release.buffers.counts_nvls_heads
          ? static_cast<int>(ceil_div(blocks_of_all_heads(comm, call), comm.agreed.nvls->channels))
      : comm.nodes > 1                                ? 6
      : call.collective == Collective::reduce_scatter ? 5
                                                      : 4;
  return std::max(settings.min_ctas, std::min({wish, settings.max_ctas, comm.nvls_channels}));
}

}  // namespace collsim::inline nccl

// Which calls work on registered buffers, and with how many channels (register/coll_reg.cc,
// transport/nvls.cc). Calls are out of place, as in the first half of nccl-tests' table.

#include "model/nccl/registration.hpp"

#include <algorithm>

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

}  // namespace

std::optional<std::string_view> why_not_registered(const Communicator& comm, const Job& job, const Call& call,
                                                   Algorithm algorithm, Protocol protocol) {
  const Settings& settings = comm.settings;
  const BufferRules& rules = settings.release.buffers;
  if (!rules.registers_for_nvls) return "registration came with NCCL 2.19";
  if (!(job.buffers != BufferKind::plain && settings.local_register) &&
      !(job.graph && settings.graph_register))
    return "NCCL_LOCAL_REGISTER turns it off";
  if (uses_nvswitch(algorithm)) {
    if (job.gpus_per_thread > 1) return "NVLS registers buffers only with a process for each GPU";
    if (nvlink_spans_hosts(comm)) return "NVLS does not register buffers where NVLink joins hosts";
    return call.op == ReduceOp::mulsum ? std::optional("NVLS stages the data for this operator")
                                       : std::nullopt;
  }
  if (algorithm != Algorithm::ring && algorithm != Algorithm::tree)
    return "the model has it only for Ring, Tree, NVLS and NVLSTree";
  if (protocol != Protocol::simple) return "LL and LL128 always use NCCL's own buffers";
  if (!rules.registers_for_peers) return "Ring and Tree use it from NCCL 2.23";
  if (call.collective == Collective::reduce_scatter || call.collective == Collective::reduce)
    return "a ring passes partial sums through NCCL's own buffers";
  if (comm.ranks == comm.nodes) return "the model has it only between the GPUs of a node";
  if (!all_peers_are_direct(comm)) return "it needs peer-to-peer between all GPUs of a node";
  return std::nullopt;
}

int registered_channels(const Communicator& comm, const Call& call, Algorithm algorithm, int usual) {
  const Settings& settings = comm.settings;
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

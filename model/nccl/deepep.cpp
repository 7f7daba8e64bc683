#include "model/nccl/deepep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/hardware/first_gpu.hpp"
#include "model/hardware/wording.hpp"
#include "model/nccl/communicator.hpp"

namespace collsim::inline nccl {
namespace {

constexpr int tokens_a_queue = 128;    // num_max_rdma_chunked_recv_tokens
constexpr int most_nodes_a_token = 8;  // get_num_topk_rdma_ranks

void require_nvlink(const Communicator::Node& node) {
  const std::vector<ViewGpu>& gpus = node.view.gpus();
  for (const ViewGpu& gpu : gpus) {
    if (gpu.compute_capability < 80) throw CannotRun("DeepEP needs Ampere or a later GPU");
    for (const ViewGpu& peer : gpus) {
      const PeerPath& path = gpu.peers[&peer - gpus.data()];
      if (&peer == &gpu || (path.transport == Transport::nvlink && !path.relay)) continue;
      throw CannotRun(fmt::format(
          "DeepEP needs NVLink between every two GPUs of a node, and {} and {} have none or may not use it",
          node.machine->devices[gpu.device].name, node.machine->devices[peer.device].name));
    }
  }
}

void require_gpudirect(const Communicator::Node& node) {
  for (const ViewGpu& gpu : node.view.gpus()) {
    const Device& device = node.machine->devices[gpu.device];
    bool direct = device.as<Gpu>().gdr && !gpu.own_nics.empty();
    for (const int nic : gpu.own_nics) {
      for (const DeviceId port : node.nics[nic].ports)
        direct = direct && node.machine->devices[port].as<Port>().gdr;
    }
    if (!direct)
      throw CannotRun(fmt::format("DeepEP needs GPUDirect RDMA between nodes, which {} lacks", device.name));
  }
}

void require_hardware(const Communicator& comm) {
  if (comm.nodes > 1 && !uses_verbs(comm.network)) {
    throw CannotRun(fmt::format(
        "DeepEP's GPUs drive InfiniBand or RoCE NICs themselves, and cannot use {} between nodes; NCCL's "
        "alltoall can",
        name_of(comm.network)));
  }
  for (const Communicator::Node& node : comm.machine_nodes) {
    require_nvlink(node);
    if (comm.nodes > 1) require_gpudirect(node);
  }
}

int count_busy_sms(const Communicator& comm, const ExpertLayer& layer) {
  const int sms = count_sms(comm.node_of(0).machine->devices[comm.gpu_of(0).device].as<Gpu>());
  // Each SM serves as many experts.
  if (layer.kernel == ExpertKernel::low_latency)
    return static_cast<int>(ceil_div(layer.experts, ceil_div(layer.experts, sms)));
  if (layer.sms > sms)
    throw CannotRun({.key = "moe.sms"}, fmt::format("found {}, and this GPU has {}", layer.sms, sms));
  return layer.sms;
}

}  // namespace

Choice choose_deepep(const Communicator& comm, const Call& call) {
  const ExpertLayer& layer = *call.moe;
  const bool normal = layer.kernel == ExpertKernel::normal;
  if (layer.experts % comm.ranks != 0)  // A workload's groups need not be equal.
    throw CannotRun({.key = "moe.experts"},
                    fmt::format("{} do not divide among {} ranks", layer.experts, comm.ranks));
  require_hardware(comm);
  if (normal &&
      std::min({layer.top_k, layer.max_nodes.value_or(comm.nodes), comm.nodes}) > most_nodes_a_token) {
    throw CannotRun(
        {.key = "moe.max_nodes"},
        fmt::format("must be {0} or less here, as the normal kernels send a token to at most {0} nodes",
                    most_nodes_a_token));
  }
  const Bytes chunk = layer.on_wire(call.collective) * (normal ? tokens_a_round : 1);
  return {.algorithm = normal ? Algorithm::deepep : Algorithm::deepep_low_latency,
          .shares = {call.size},
          .channels = count_busy_sms(comm, layer),
          .chunk = chunk,
          .network_chunk = chunk,
          .routing = std::make_shared<const ExpertRouting>(layer, comm.layout)};
}

int count_token_channels(const ExpertLayer& layer) { return std::min(layer.sms / 2, layer.tokens); }

int count_token_rounds(const ExpertLayer& layer) {
  return static_cast<int>(ceil_div(ceil_div(layer.tokens, count_token_channels(layer)), tokens_a_round));
}

int rounds_in_flight(const ExpertRouting& routing) {
  double most = 1.0 / tokens_a_round;
  for (int node = 0; node < routing.nodes(); ++node) most = std::max(most, routing.copies_to_node(node));
  return static_cast<int>(std::lround(tokens_a_queue / (tokens_a_round * most)));
}

int count_queue_pairs(const ExpertRouting& routing) {
  return routing.layer().kernel == ExpertKernel::normal ? count_token_channels(routing.layer())
                                                        : routing.local_experts();
}

}  // namespace collsim::inline nccl

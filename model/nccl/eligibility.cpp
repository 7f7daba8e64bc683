#include "model/nccl/eligibility.hpp"

#include <algorithm>

#include "model/nccl/plugin.hpp"

namespace collsim::inline nccl {
namespace {

using Obstacle = std::optional<std::string_view>;

bool switch_can_reduce(DataType type, ReduceOp op) {
  if (type == DataType::float32 || type == DataType::float64) return op == ReduceOp::sum;
  return element_size(type) > 1_B && (op == ReduceOp::sum || op == ReduceOp::min || op == ReduceOp::max);
}

/// Between nodes, all-gather and reduce-scatter run one rail for each GPU of a node.
Obstacle sharp_obstacle(const Communicator& comm, const Call& call, std::vector<int> NodeLayout::*heads) {
  if (!comm.agreed.collnet_chain)
    return "needs NCCL_COLLNET_ENABLE=1, a network with SHARP, and at most 8 GPUs in a node";
  const bool eight_bit_float = call.type == DataType::f8e4m3 || call.type == DataType::f8e5m2;
  if (reduces(call.collective) && (call.op == ReduceOp::prod || eight_bit_float))
    return "cannot reduce this data type with this operator in the network";
  if (heads == nullptr) return std::nullopt;
  for (const NodeLayout& node : comm.layout.machine_nodes) {
    if ((node.*heads).size() != (comm.layout.shape_of(0).*heads).size())
      return "needs as many NICs in each node";
    if (has_blocks(call.collective) && (node.*heads).size() < node.ranks.size())
      return "needs a NIC for each GPU to run this collective";
  }
  return std::nullopt;
}

Obstacle collnet_obstacle(const Communicator& comm, const Call& call, bool chain) {
  const TuningRules& rules = comm.settings.release.tuning;
  if (chain && !rules.collnet_chain) return "is not in this release";
  if (call.collective != Collective::all_reduce) {
    if (chain || !rules.collnet_gathers) return "runs only all_reduce";
    if (has_root(call.collective)) return "runs only all_reduce, all_gather and reduce_scatter";
  }
  if (comm.nodes == 1) return "needs more than one node";
  if (!chain && comm.agreed.collnet_chain && !comm.agreed.collnet_direct)
    return "needs an NVSwitch in each node";
  return sharp_obstacle(comm, call, chain ? nullptr : &NodeLayout::collnet_heads);
}

Obstacle nvls_obstacle(const Communicator& comm, const Call& call, bool tree) {
  const TuningRules& rules = comm.settings.release.tuning;
  if (rules.nvls == NvlsRule::absent || (tree && !rules.has_nvls_tree)) return "is not in this release";
  if (call.collective != Collective::all_reduce) {
    if (tree || !rules.nvls_gathers) return "runs only all_reduce";
    if (has_root(call.collective)) return "runs only all_reduce, all_gather and reduce_scatter";
  }
  if (!comm.settings.nvls_enable) return "is turned off by NCCL_NVLS_ENABLE";
  if (!comm.agreed.nvls) {
    return rules.nvls_least_gpus == 2
               ? "needs two or more Hopper or later GPUs on an NVSwitch in each node"
               : "needs three or more Hopper or later GPUs on an NVSwitch in each node";
  }
  if (tree && comm.nodes == 1) return "needs more than one node";
  if (!tree && comm.nodes > 1) {
    if (!rules.has_nvls_tree) return "runs only inside a node in this release";
    if (has_blocks(call.collective) && !rules.nvls_gathers_between_nodes)
      return "runs only all_reduce between nodes in this release";
    if (const Obstacle found = sharp_obstacle(comm, call, &NodeLayout::heads)) return found;
  }
  if (comm.agreed.nvls->channels < rules.nvls_least_heads)
    return "needs two GPUs with a NIC of their own in each node";
  if (reduces(call.collective) && !switch_can_reduce(call.type, call.op)) {
    return "cannot reduce this data type with this operator";
  }
  return std::nullopt;
}

Obstacle pat_obstacle(const Communicator& comm, const Call& call) {
  if (!comm.settings.release.tuning.pat_share) return "is not in this release";
  if (!has_blocks(call.collective)) return "runs only all_gather and reduce_scatter";
  if (!comm.settings.pat_enable) return "is turned off by NCCL_PAT_ENABLE";
  if (comm.ranks != comm.nodes) return "needs one rank per node";
  if (comm.settings.plugin && comm.settings.plugin->offloads)
    return "does not work with a network plugin that unpacks on the GPU";
  if (reduces(call.collective) && (call.op == ReduceOp::avg || call.op == ReduceOp::mulsum)) {
    return "cannot reduce with this operator";
  }
  return std::nullopt;
}

/// LL128 relies on 128-byte stores arriving whole, which only some paths promise.
bool ll128_is_safe(const Communicator& comm, const SearchResult& graph) {
  const TuningRules& rules = comm.settings.release.tuning;
  const int lowest = comm.lowest_compute_capability;
  constexpr std::array listed{70, 80, 90, 100, 120};
  const bool good_gpus =
      (lowest == comm.highest_compute_capability || (rules.ll128_on_mixed_gpus && lowest >= 90)) &&
      (rules.ll128_on_every_generation ? lowest >= 70 : std::ranges::count(listed, lowest) > 0);
  const bool good_nics = graph.type_inter <= (lowest >= 90 ? PathType::pxn : PathType::pxb) &&
                         (graph.type_inter != PathType::p2c || comm.settings.ll128_c2c);
  return good_gpus && good_nics && graph.type_intra <= (rules.ll128_over_nvb ? PathType::nvb : PathType::nvl);
}

}  // namespace

Obstacle obstacle(const Communicator& comm, const Call& call, Algorithm algorithm) {
  switch (algorithm) {
    case Algorithm::ring: return std::nullopt;
    case Algorithm::tree:
      return call.collective == Collective::all_reduce ? Obstacle() : "runs only all_reduce";
    case Algorithm::nvls: return nvls_obstacle(comm, call, false);
    case Algorithm::nvls_tree: return nvls_obstacle(comm, call, true);
    case Algorithm::pat: return pat_obstacle(comm, call);
    case Algorithm::collnet_direct: return collnet_obstacle(comm, call, false);
    case Algorithm::collnet_chain: return collnet_obstacle(comm, call, true);
    default: return "is not one that NCCL chooses among";
  }
}

bool allows(const Communicator& comm, Collective collective, Algorithm algorithm, Protocol protocol) {
  const Allowed& allowed = comm.settings.protocols[static_cast<std::size_t>(collective)];
  if (!allowed.has(protocol)) return false;
  if (algorithm != Algorithm::ring && algorithm != Algorithm::tree) return protocol == Protocol::simple;
  return protocol != Protocol::ll128 || allowed.listed ||
         ll128_is_safe(comm, algorithm == Algorithm::ring ? comm.agreed.ring : comm.agreed.tree);
}

}  // namespace collsim::inline nccl

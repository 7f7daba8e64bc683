#include "model/nccl/candidates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "model/base/unit_text.hpp"
#include "model/nccl/plugin.hpp"
#include "model/nccl/tuning.hpp"
#include "model/nccl/what_if.hpp"

namespace collsim::inline nccl {
namespace {

constexpr std::array algorithms{Algorithm::tree,
                                Algorithm::ring,
                                Algorithm::collnet_direct,
                                Algorithm::collnet_chain,
                                Algorithm::nvls,
                                Algorithm::nvls_tree,
                                Algorithm::pat};
constexpr std::array protocols{Protocol::ll, Protocol::ll128, Protocol::simple};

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

/// Why the release, the hardware or the call rules an algorithm out, in words that follow its name.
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

/// Whether an algorithm has the protocol, and NCCL_PROTO or else the hardware allows it.
bool allows(const Communicator& comm, Collective collective, Algorithm algorithm, Protocol protocol) {
  const Allowed& allowed = comm.settings.protocols[static_cast<std::size_t>(collective)];
  if (!allowed.has(protocol)) return false;
  if (algorithm != Algorithm::ring && algorithm != Algorithm::tree) return protocol == Protocol::simple;
  return protocol != Protocol::ll128 || allowed.listed ||
         ll128_is_safe(comm, algorithm == Algorithm::ring ? comm.agreed.ring : comm.agreed.tree);
}

const Allowed& requested(const Communicator& comm, const Call& call) {
  return comm.settings.algorithms[static_cast<std::size_t>(call.collective)];
}

std::vector<Candidate> candidates_with(const Communicator& comm, const Call& call, Algorithm algorithm) {
  if (obstacle(comm, call, algorithm)) return {};
  std::vector<Candidate> found;
  for (const Protocol protocol : protocols) {
    if (allows(comm, call.collective, algorithm, protocol))
      found.push_back({algorithm, protocol, estimate(comm, call, algorithm, protocol)});
  }
  return found;
}

std::vector<Candidate> requested_candidates(const Communicator& comm, const Call& call) {
  std::vector<Candidate> found;
  for (const Algorithm algorithm : algorithms) {
    if (requested(comm, call).has(algorithm))
      std::ranges::copy(candidates_with(comm, call, algorithm), std::back_inserter(found));
  }
  return found;
}

/// A what-if may use the protocols that a ring all-reduce may.
std::vector<Candidate> what_if_candidates(const Communicator& comm, const Call& call) {
  const Algorithm algorithm = what_if_algorithm(comm, call);
  std::vector<Candidate> found;
  for (const Protocol protocol : protocols) {
    if (allows(comm, Collective::all_reduce, Algorithm::ring, protocol))
      found.push_back({algorithm, protocol, estimate_what_if(comm, call, algorithm, protocol)});
  }
  std::ranges::stable_sort(found, {}, &Candidate::estimate);
  return found;
}

bool falls_back_to_ring(const Communicator& comm, Collective collective) {
  const RingFallback rule = comm.settings.release.tuning.ring_fallback;
  return rule == RingFallback::always ||
         (rule == RingFallback::except_all_reduce && collective != Collective::all_reduce);
}

/// What is wrong with each algorithm that NCCL_ALGO asks for, and what would do instead.
std::string why_none(const Communicator& comm, const Call& call) {
  std::vector<std::string> reasons;
  std::vector<std::string_view> possible;
  for (const Algorithm algorithm : algorithms) {
    if (!candidates_with(comm, call, algorithm).empty()) possible.push_back(name(algorithm));
    if (!requested(comm, call).has(algorithm)) continue;
    reasons.push_back(
        fmt::format("{} {}", name(algorithm),
                    obstacle(comm, call, algorithm).value_or("has only Simple, which NCCL_PROTO excludes")));
  }
  if (reasons.empty()) reasons.emplace_back("it names none");
  return fmt::format("leaves {} no algorithm: {}; possible here: {}", name(call.collective),
                     fmt::join(reasons, "; "), fmt::join(possible, ", "));
}

}  // namespace

std::vector<Candidate> list_candidates(const Communicator& comm, const Call& call) {
  if (call.strategy != Strategy::nccl) return what_if_candidates(comm, call);
  if (is_point_to_point(call.collective)) return {};
  if (comm.ranks == 1) return {{Algorithm::ring, Protocol::simple, Time()}};
  std::vector<Candidate> found = requested_candidates(comm, call);
  if (found.empty() && falls_back_to_ring(comm, call.collective))
    found = candidates_with(comm, call, Algorithm::ring);
  std::ranges::stable_sort(found, {}, &Candidate::estimate);
  return found;
}

void refuse(const Communicator& comm, const Call& call) {
  if (call.strategy == Strategy::nccl && !candidates_with(comm, call, Algorithm::ring).empty())
    throw CannotRun(comm.settings.where("NCCL_ALGO"), why_none(comm, call));
  throw CannotRun(comm.settings.where("NCCL_PROTO"),
                  fmt::format("leaves {} no protocol; expected at least one of {}", name(call.collective),
                              fmt::join(protocol_names, ", ")));
}

void require_carried(const Communicator& comm, const Call& call, Protocol protocol) {
  const Plugin* plugin = comm.settings.plugin.get();
  if (comm.nodes == 1 || plugin == nullptr || plugin->carries(protocol)) return;
  std::vector<std::string_view> carried;
  carried.reserve(plugin->protocols.size());
  for (const Protocol other : plugin->protocols) carried.push_back(name(other));
  throw CannotRun(
      comm.settings.where("NCCL_PROTO"),
      fmt::format("NCCL picks {} for {} of {}, which {} cannot carry, so the job fails; set NCCL_PROTO={}",
                  name(protocol), name(call.collective), to_string(call.size), plugin->name,
                  fmt::join(carried, ",")));
}

void warn_of_ring_fallback(const Communicator& comm, Warnings& warnings) {
  const Call call;
  if (comm.ranks > 1 && falls_back_to_ring(comm, call.collective) && comm.settings.algorithms[0].listed &&
      requested_candidates(comm, call).empty()) {
    warnings.add(comm.settings.where("NCCL_ALGO"),
                 why_none(comm, call) + "; this release falls back to Ring");
  }
}

}  // namespace collsim::inline nccl

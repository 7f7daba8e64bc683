#include "model/nccl/what_if.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/nccl/tuning.hpp"
#include "model/nccl/work.hpp"

namespace collsim::inline nccl {
namespace {

/// A ring all-to-all has two steps for each rank in each round, and a round moves less the more there are.
constexpr int longest_alltoall_ring = 4096;

std::optional<Algorithm> find_what_if(Strategy strategy, Collective collective) {
  if (collective == Collective::all_reduce && strategy == Strategy::hierarchical)
    return Algorithm::hierarchical_all_reduce;
  if (collective != Collective::alltoall || strategy == Strategy::nccl) return std::nullopt;
  return strategy == Strategy::hierarchical ? Algorithm::hierarchical_alltoall
         : strategy == Strategy::ring       ? Algorithm::ring_alltoall
                                            : Algorithm::bruck;
}

Course course_of(const Communicator& comm, Algorithm algorithm) {
  const double ranks = comm.ranks;
  const double nodes = comm.nodes;
  const double per_node = comm.ranks_per_node();
  const double doublings = std::bit_width(static_cast<unsigned>(comm.ranks - 1));
  switch (algorithm) {
    case Algorithm::hierarchical_all_reduce:
      return {2 * (per_node - 1), 2 * (nodes - 1), nodes == 1 ? 2 : 2 - 2 / nodes};
    case Algorithm::hierarchical_alltoall:
      return nodes == 1 ? Course{per_node, 0, 1} : Course{per_node, 1, per_node - per_node / nodes};
    case Algorithm::ring_alltoall: return {ranks - nodes, nodes - 1, (ranks - 1) / 2};
    default:
      return nodes == 1 ? Course{doublings, 0, doublings / 2}
                        : Course{0, doublings, per_node * doublings / 2};
  }
}

/// A channel is added for each so many bytes that a rank sends at a time, as NCCL does for its trees.
int count_channels(const Communicator& comm, Bytes at_a_time, Protocol protocol) {
  const Bytes per_channel = protocol == Protocol::ll ? 4_KiB : protocol == Protocol::ll128 ? 5_KiB : 32_KiB;
  return static_cast<int>(std::clamp<std::int64_t>(at_a_time / per_channel, 1, comm.channels));
}

}  // namespace

Strategy read_strategy(const Value& value, Collective collective) {
  const auto strategy = value.as_enum<Strategy>(strategy_names);
  if (strategy == Strategy::nccl || find_what_if(strategy, collective)) return strategy;
  const bool means_nccls = strategy == Strategy::ring && !is_point_to_point(collective);
  value.fail(fmt::format("{} is a what-if for {}, and cannot run {}{}", quote(name(strategy)),
                         strategy == Strategy::hierarchical ? "all_reduce and alltoall" : "alltoall",
                         name(collective),
                         means_nccls ? "; for NCCL's own ring, set NCCL_ALGO=Ring in nccl.env" : ""));
}

Algorithm what_if_algorithm(const Communicator& comm, const Call& call) {
  const Algorithm algorithm = find_what_if(call.strategy, call.collective).value();
  const Location key{.key = "algorithm"};
  if (algorithm == Algorithm::ring_alltoall && comm.ranks > longest_alltoall_ring) {
    throw CannotRun(key,
                    fmt::format("a ring all-to-all is simulated on at most {} ranks, and this job has {}",
                                longest_alltoall_ring, comm.ranks));
  }
  for (int node = 0; algorithm == Algorithm::hierarchical_alltoall && node < comm.nodes; ++node) {
    if (comm.layout.shape_of(node).ranks.size() != comm.layout.shape_of(0).ranks.size())
      throw CannotRun(key, "a hierarchical all-to-all needs the same number of ranks in each node");
  }
  return algorithm;
}

Algorithm wired_like(Algorithm algorithm) {
  switch (algorithm) {
    case Algorithm::hierarchical_all_reduce: return Algorithm::tree;
    case Algorithm::ring_alltoall: return Algorithm::ring;
    case Algorithm::hierarchical_alltoall:
    case Algorithm::bruck: return Algorithm::p2p;
    default: return algorithm;
  }
}

Time estimate_what_if(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol) {
  Course course = course_of(comm, algorithm);
  // Each way of a chain has half of a block's warps, which bound LL and LL128. The two ways take turns once a
  // round outgrows the chain's buffers.
  const double per_node = comm.ranks_per_node();
  const bool by_turns =
      algorithm == Algorithm::hierarchical_all_reduce && per_node > 1 && comm.nodes > 2 * per_node;
  if (by_turns && protocol != Protocol::simple) course.load *= 2;
  return estimate(comm, course, call.size, protocol);
}

Choice divide_what_if(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol) {
  const bool all_reduce = algorithm == Algorithm::hierarchical_all_reduce;
  const Bytes at_a_time = call.size / (all_reduce ? comm.nodes : 2);
  const int channels = count_channels(comm, at_a_time, protocol);
  // A hierarchical all-to-all deals the other nodes to the channels, and cuts blocks only if channels are
  // left.
  const int groups =
      algorithm == Algorithm::hierarchical_alltoall ? std::clamp(comm.nodes - 1, 1, channels) : 1;
  Choice choice{.algorithm = algorithm,
                .protocol = protocol,
                .shares = deal(call.block(comm.ranks), 16_B, channels / groups),
                .chunk = slot_payload(comm, protocol),
                .warps = 20,
                .network_protocol = protocol};
  // An all-reduce passes chunks on whole. So a leader's turn must have several, and a share many more than a
  // chain has links.
  const Bytes largest = std::min(at_a_time / 4, call.size.scaled(1 / (8 * comm.ranks_per_node()))) / channels;
  while (all_reduce && choice.chunk >= 128_KiB && choice.chunk > largest)
    choice.chunk = round_down(choice.chunk / 2, 16_B);
  choice.network_chunk = choice.chunk;
  choice.channels = groups * static_cast<int>(choice.shares.size());
  return choice;
}

}  // namespace collsim::inline nccl

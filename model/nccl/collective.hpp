#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "model/base/units.hpp"

namespace collsim::inline nccl {

enum class Collective {
  all_reduce,
  all_gather,
  reduce_scatter,
  broadcast,
  reduce,
  alltoall,
  sendrecv,
  gather,
  scatter,
  transfer,      // one way, from each rank of the first half to its twin in the second
  alltoallv,     // all-to-all with a size of its own for each pair
  moe_dispatch,  // DeepEP takes each token to its experts
  moe_combine,   // and brings back the sum of their results
};
inline constexpr std::array<std::string_view, 13> collective_names{
    "all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce",       "alltoall",   "sendrecv",
    "gather",     "scatter",    "transfer",       "alltoallv", "moe_dispatch", "moe_combine"};

/// A scenario's `algorithm`: NCCL's own pick, or a what-if that NCCL does not have.
enum class Strategy { nccl, hierarchical, ring, bruck };
inline constexpr std::array<std::string_view, 4> strategy_names{"nccl", "hierarchical", "ring", "bruck"};

enum class DataType {
  int8,
  uint8,
  int32,
  uint32,
  int64,
  uint64,
  half,
  float32,
  float64,
  bfloat16,
  f8e4m3,
  f8e5m2
};
inline constexpr std::array<std::string_view, 12> data_type_names{"int8",   "uint8",    "int32",  "uint32",
                                                                  "int64",  "uint64",   "half",   "float",
                                                                  "double", "bfloat16", "f8e4m3", "f8e5m2"};

enum class ReduceOp { sum, prod, min, max, avg, mulsum };
inline constexpr std::array<std::string_view, 6> reduce_op_names{"sum", "prod", "min",
                                                                 "max", "avg",  "mulsum"};

constexpr std::string_view name(Collective value) {
  return collective_names[static_cast<std::size_t>(value)];
}
constexpr std::string_view name(Strategy value) { return strategy_names[static_cast<std::size_t>(value)]; }
constexpr std::string_view name(DataType value) { return data_type_names[static_cast<std::size_t>(value)]; }
constexpr std::string_view name(ReduceOp value) { return reduce_op_names[static_cast<std::size_t>(value)]; }

/// The names of the collectives up to one, for what cannot run those after it.
constexpr std::span<const std::string_view> names_through(Collective last) {
  return std::span(collective_names).first(static_cast<std::size_t>(last) + 1);
}

constexpr Bytes element_size(DataType type) {
  constexpr std::array sizes{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  return Bytes(sizes[static_cast<std::size_t>(type)]);
}

/// Whether DeepEP runs it, and not NCCL.
constexpr bool is_moe(Collective collective) { return collective >= Collective::moe_dispatch; }

/// Whether it runs as sends and receives, so that NCCL has no choice of algorithm.
constexpr bool is_point_to_point(Collective collective) { return collective >= Collective::alltoall; }

constexpr bool reduces(Collective collective) {
  return collective == Collective::all_reduce || collective == Collective::reduce_scatter ||
         collective == Collective::reduce;
}

constexpr bool has_root(Collective collective) {
  return collective == Collective::broadcast || collective == Collective::reduce ||
         collective == Collective::gather || collective == Collective::scatter;
}

/// Whether its size counts one block for each rank.
constexpr bool has_blocks(Collective collective) {
  return collective == Collective::all_gather || collective == Collective::reduce_scatter ||
         collective == Collective::alltoall || collective == Collective::gather ||
         collective == Collective::scatter || collective == Collective::alltoallv;
}

/// What nccl-tests multiplies algbw by to get busbw.
constexpr double bus_factor(Collective collective, int ranks) {
  const double others = (ranks - 1.0) / ranks;
  return collective == Collective::all_reduce           ? 2 * others
         : has_blocks(collective) || is_moe(collective) ? others
                                                        : 1;
}

/// How a `transfer` is cut, where for any other collective NCCL decides.
struct TransferShape {
  std::optional<int> channels;  // the communicator's if empty
  Bytes chunk = 512_KiB;
  int window = 8;  // requests in flight on a channel
  /// What the one thread that receives for a GPU spends on each request, whatever its channel.
  Time serial_cost;
};

class Traffic;
struct ExpertLayer;

/// One call of a collective.
struct Call {
  Collective collective = Collective::all_reduce;
  Bytes size;  // as nccl-tests prints it; for alltoallv, what the average rank sends
  DataType type = DataType::float32;
  ReduceOp op = ReduceOp::sum;
  int root = 0;
  TransferShape transfer;
  Strategy strategy = Strategy::nccl;
  std::shared_ptr<const Traffic> traffic;  // of alltoallv
  std::shared_ptr<const ExpertLayer> moe;  // of a dispatch or a combine, whose type and size follow from it

  /// NCCL's count times the element size: one rank's block, or the whole message if it has no blocks.
  Bytes block(int ranks) const { return has_blocks(collective) ? ceil_div(size, ranks) : size; }
};

}  // namespace collsim::inline nccl

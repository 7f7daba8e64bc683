#pragma once

#include "model/base/value.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline nccl {

enum class ExpertKernel { normal, low_latency };
inline constexpr std::array<std::string_view, 2> expert_kernel_names{"normal", "low_latency"};
constexpr std::string_view name(ExpertKernel value) {
  return expert_kernel_names[static_cast<std::size_t>(value)];
}

/// A mixture-of-experts layer, and the kernels of DeepEP that move its tokens: a scenario's `moe`.
struct ExpertLayer {
  int tokens = 0;  // of each rank
  int hidden = 0;
  int experts = 0;  // of all ranks
  int top_k = 0;
  std::optional<int> max_nodes;
  ExpertKernel kernel = ExpertKernel::normal;
  double skew = 1;
  int seed = 1;
  bool fp8 = true;  // in a dispatch
  int sms = 0;      // of the normal kernels

  DataType type(Collective direction) const;
  /// A token's elements, with their scales.
  Bytes payload(Collective direction) const;
  /// The same with what the kernels add to it.
  Bytes on_wire(Collective direction) const;
  /// A rank's tokens, once for each of their experts. That is what an all-to-all of them would move.
  Bytes size(Collective direction) const { return payload(direction) * tokens * top_k; }
  /// Counts the tokens of all ranks.
  std::int64_t number_of(int rank, int token) const { return std::int64_t{rank} * tokens + token; }

  bool operator==(const ExpertLayer&) const = default;
};

/// The tokens and their routing, without the kernels: "4096 tokens of 7168 to 8 of 256 experts".
std::string to_string(const ExpertLayer& layer);

/// Reads a `moe` map for a communicator of so many ranks.
ExpertLayer read_expert_layer(const Value& moe, int ranks, Warnings& warnings);

}  // namespace collsim::inline nccl

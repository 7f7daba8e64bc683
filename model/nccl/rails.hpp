#pragma once

#include <algorithm>

#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"
#include "model/nccl/layout.hpp"

// With SHARP, a rail is the same head of every node: the switches add up what its members send.

namespace collsim::inline nccl {

inline bool uses_sharp(const Layout& layout, Algorithm algorithm) {
  return is_collnet(algorithm) || (algorithm == Algorithm::nvls && layout.nodes() > 1);
}

/// The heads of a node in the order of their rails, for CollNetDirect or NVLS.
inline const std::vector<int>& rail_heads(const NodeLayout& node, Algorithm algorithm) {
  return algorithm == Algorithm::nvls ? node.heads : node.collnet_heads;
}

/// The rails of one channel.
inline int count_rails(const Layout& layout, Algorithm algorithm) {
  if (algorithm == Algorithm::collnet_chain) return 1;
  return static_cast<int>(rail_heads(layout.shape_of(0), algorithm).size());
}

/// The bytes of a share that give each rail one chunk. In an all-gather or a reduce-scatter, that chunk holds
/// a piece of every node's block.
inline Bytes sharp_round(const Layout& layout, const Call& call, const Choice& choice) {
  if (call.collective == Collective::all_reduce) return choice.chunk * count_rails(layout, choice.algorithm);
  return std::max(16_B, round_down(choice.chunk / layout.nodes(), 16_B));
}

}  // namespace collsim::inline nccl

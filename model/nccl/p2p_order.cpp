#include "model/nccl/p2p_order.hpp"

#include <numeric>

#include "model/base/units.hpp"
#include "model/nccl/bits.hpp"

namespace collsim::inline nccl {
namespace {

/// 0, 1, 3, 6, ... modulo a power of two, which visits every offset once.
std::vector<int> triangular_offsets(int count) {
  const int modulus = power_of_two_above(count);
  std::vector<int> offsets;
  for (int step = 1, offset = 0; step <= modulus; offset = (offset + step++) % modulus) {
    if (offset < count) offsets.push_back(offset);
  }
  return offsets;
}

/// 0, N/2, then +-1, +-(N/2 - 1), +-2 and so on.
std::vector<int> mirrored_offsets(int count) {
  std::vector<int> offsets;
  std::vector<bool> taken(count);
  for (int near = 0; near <= count / 4; ++near) {
    const int far = count / 2 - near;
    for (const int offset : {near, (count - near) % count, far, (count - far) % count}) {
      if (!taken[offset]) offsets.push_back(offset);
      taken[offset] = true;
    }
  }
  return offsets;
}

std::vector<int> ascending_offsets(int count) {
  std::vector<int> offsets(count);
  std::iota(offsets.begin(), offsets.end(), 0);
  return offsets;
}

/// How many ranks address another such group together.
int ranks_of_group(const Layout& layout) {
  if (layout.nodes() == 1) return layout.ranks();
  int size = layout.p2p_style == P2pStyle::current ? p2p_rounds_per_batch : 0;
  for (const NodeLayout& node : layout.machine_nodes)
    size = std::gcd(size, static_cast<int>(node.ranks.size()));
  return size;
}

std::vector<int> inverse(const std::vector<int>& permutation) {
  std::vector<int> indices(permutation.size());
  for (int index = 0; index < std::ssize(permutation); ++index) indices[permutation[index]] = index;
  return indices;
}

}  // namespace

P2pOrder::P2pOrder(const Layout& layout)
    : channels_(layout.p2p_channels), style_(layout.p2p_style), one_node_(layout.nodes() == 1) {
  const int size = ranks_of_group(layout);
  const int groups = layout.ranks() / size;
  across_ = style_ == P2pStyle::until_2_21 ? mirrored_offsets(groups) : triangular_offsets(groups);
  within_ = style_ == P2pStyle::until_2_27 ? triangular_offsets(size) : ascending_offsets(size);
  turn_across_ = inverse(across_);
  turn_within_ = inverse(within_);
  for (int node = 0, nodes = layout.nodes(); node < nodes; ++node) {
    const int first = layout.machine_start(node);
    for (const int rank : layout.shape_of(node).ranks) ranks_.push_back(first + rank);
  }
  places_ = inverse(ranks_);
}

int P2pOrder::peer(int rank, int round, int direction) const {
  const int size = group_size();
  const auto groups = static_cast<int>(across_.size());
  const int place = places_[rank];
  return ranks_[(place / size + groups + direction * across_[round / size]) % groups * size +
                (place + size + direction * within_[round % size]) % size];
}

int P2pOrder::round_of(int from, int to) const {
  const int size = group_size();
  const auto groups = static_cast<int>(across_.size());
  const int sender = places_[from];
  const int receiver = places_[to];
  return turn_across_[(receiver / size + groups - sender / size) % groups] * size +
         turn_within_[(receiver % size + size - sender % size) % size];
}

int P2pOrder::channel(int round, int part) const {
  int base = round;
  if (!one_node_) {
    const int size = group_size();
    const int batches = static_cast<int>(ceil_div(size, p2p_rounds_per_batch));
    base = round / size * batches + round % size / p2p_rounds_per_batch;
  }
  if (style_ == P2pStyle::until_2_27) return (base + reverse_bits(part, channels_)) % channels_;
  return (reverse_bits(base, channels_) + part) % channels_;
}

}  // namespace collsim::inline nccl

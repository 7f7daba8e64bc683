// The order of a group's sends and receives, and the channels that they take.

#include <algorithm>
#include <numeric>

#include "model/base/units.hpp"
#include "model/nccl/bits.hpp"
#include "model/nccl/layout.hpp"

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
int group_size(const Layout& layout) {
  if (layout.nodes() == 1) return layout.ranks();
  int size = layout.p2p_style == P2pStyle::current ? p2p_rounds_per_batch : 0;
  for (const NodeLayout& node : layout.machine_nodes)
    size = std::gcd(size, static_cast<int>(node.ranks.size()));
  return size;
}

/// The rank at a place in the order that lists the ranks node by node.
int rank_at(const Layout& layout, int place) {
  const MachineRun run = layout.run_at(&MachineRun::first_rank, place);
  const int local = (place - run.first_rank) % run.ranks_each;
  auto node = layout.machine_nodes.begin() + run.first_shape;
  std::size_t index = local;
  while (index >= node->ranks.size()) index -= node++->ranks.size();
  return place - local + node->ranks[index];
}

}  // namespace

std::vector<P2pRound> Layout::p2p_rounds(int rank) const {
  const int size = group_size(*this);
  const int groups = ranks() / size;
  const bool in_rank_order = nodes() == machines;
  int place = machine_start(node_of(rank));
  while (rank_at(*this, place) != rank) ++place;
  const auto peer = [&](int group_offset, int member_offset) {
    const int other =
        (place / size + groups + group_offset) % groups * size + (place + size + member_offset) % size;
    return in_rank_order ? other : rank_at(*this, other);
  };

  const auto across =
      p2p_style == P2pStyle::until_2_21 ? mirrored_offsets(groups) : triangular_offsets(groups);
  const auto within = p2p_style == P2pStyle::until_2_27 ? triangular_offsets(size) : ascending_offsets(size);
  std::vector<P2pRound> rounds;
  rounds.reserve(ranks());
  for (const int group : across) {
    for (const int member : within) rounds.push_back({peer(group, member), peer(-group, -member)});
  }
  return rounds;
}

int Layout::p2p_channel(int round, int part) const {
  int base = round;
  if (nodes() > 1) {
    const int size = group_size(*this);
    const int batches = static_cast<int>(ceil_div(size, p2p_rounds_per_batch));
    base = round / size * batches + round % size / p2p_rounds_per_batch;
  }
  if (p2p_style == P2pStyle::until_2_27) return (base + reverse_bits(part, p2p_channels)) % p2p_channels;
  return (reverse_bits(base, p2p_channels) + part) % p2p_channels;
}

}  // namespace collsim::inline nccl

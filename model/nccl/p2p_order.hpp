#pragma once

#include <vector>

#include "model/nccl/layout.hpp"

namespace collsim::inline nccl {

/// The order in which NCCL takes a rank's peers in a group of sends and receives. There is a round for each
/// rank, and round 0 is the copy to itself. If a sends to b in a round, b receives from a in it.
///
/// Ranks form groups, node by node. In `group_size` rounds in a row, a group sends to one other, so many
/// groups further on.
class P2pOrder {
 public:
  explicit P2pOrder(const Layout& layout);

  int group_size() const { return static_cast<int>(within_.size()); }
  /// How many groups further on, for each such run of rounds.
  const std::vector<int>& distances() const { return across_; }
  /// How many places further on in that group a round's receiver is.
  int shift_in_group(int round) const { return within_[round % within_.size()]; }
  /// From ranks to their places in the order that lists them node by node, and back.
  int place_of(int rank) const { return places_[rank]; }
  int rank_at(int place) const { return ranks_[place]; }

  int send_to(int rank, int round) const { return peer(rank, round, 1); }
  int receive_from(int rank, int round) const { return peer(rank, round, -1); }
  int round_of(int from, int to) const;
  int channel(int round, int part) const;

 private:
  int peer(int rank, int round, int direction) const;

  std::vector<int> across_;
  std::vector<int> within_;
  std::vector<int> turn_across_;  // by offset, its index in those
  std::vector<int> turn_within_;
  std::vector<int> ranks_;
  std::vector<int> places_;
  int channels_;
  P2pStyle style_;
  bool one_node_;
};

}  // namespace collsim::inline nccl

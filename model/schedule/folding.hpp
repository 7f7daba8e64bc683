#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "model/nccl/layout.hpp"

namespace collsim::inline schedule {

/// The fabric as the average connection between two machines finds it, which makes all machines alike.
struct MeanFabric {
  struct Crossing {
    int machines;  // that share the tier's links up
    double share;  // of their traffic that takes them
  };

  double switches = 1;
  std::vector<Crossing> tiers;  // from the leaves up
};

/// The part of a schedule that is simulated for the whole. By default, all of it.
class Folding {
 public:
  Folding() = default;

  /// The first so many machines stand for all, and a connection that leaves them comes back in. For schedules
  /// that are the same when every rank is shifted by that many machines.
  static Folding by_period(const Layout& layout, int machines);
  /// The nodes on the longest path down each of NCCL's two trees, its spine, stand for all of their height.
  /// With `one_spine`, the first tree's stands for both, which needs channels with equal shares.
  static Folding by_tree_height(const Layout& layout, bool one_spine);
  /// Every rank runs only the steps that a ring of `length` ranks would have, with chunks of the true size.
  static Folding ring_cut_to(int length);

  /// Each channel stands for so many alike ones, and asks that much more of whatever channels share.
  void set_channel_weight(double weight) { channel_weight_ = weight; }
  double channel_weight() const { return channel_weight_; }
  /// Without a period it only adds latency, so its links must then hold nothing up.
  void set_mean_fabric(std::optional<MeanFabric> mean) { mean_fabric_ = std::move(mean); }
  const std::optional<MeanFabric>& mean_fabric() const { return mean_fabric_; }

  /// The ranks that are simulated, ascending.
  std::vector<int> kept_ranks(int ranks) const;
  bool keeps(int rank) const;
  /// How many ranks a kept one stands for, relative to the others.
  int weight(int rank) const { return weights_.empty() ? 1 : weights_.at(rank / ranks_per_machine_); }

  /// The rank or machine whose resources another's traffic uses.
  int wrap_rank(int rank) const { return period_ ? rank % (*period_ * ranks_per_machine_) : rank; }
  int wrap_machine(int machine) const { return period_ ? machine % *period_ : machine; }
  /// For an edge of one of the two trees with an end that is not kept: the lower end of the edge of the spine
  /// that the missing end copies.
  int twin_of_child(int tree, int child, int parent) const;
  /// The tree that that edge is in.
  int tree_of_twin(int tree) const { return one_spine_ ? 0 : tree; }
  const std::optional<int>& period() const { return period_; }
  const std::optional<int>& ring_length() const { return ring_length_; }

 private:
  struct Spine {
    std::vector<int> heights;  // by node; a leaf's is zero
    std::vector<int> nodes;    // by height
  };

  int ranks_per_machine_ = 1;
  std::optional<int> period_;
  std::array<Spine, 2> spines_;
  bool one_spine_ = false;
  std::map<int, int> weights_;  // by node on a spine
  std::optional<int> ring_length_;
  double channel_weight_ = 1;
  std::optional<MeanFabric> mean_fabric_;
};

}  // namespace collsim::inline schedule

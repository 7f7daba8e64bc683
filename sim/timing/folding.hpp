#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "model/nccl/layout.hpp"
#include "model/schedule/rank_selection.hpp"

namespace collsim::inline timing {

/// The fabric as the average connection between two machines finds it, which makes all machines alike.
struct MeanFabric {
  struct Crossing {
    int machines;  // that share the tier's links up
    double share;  // of their traffic that takes them
  };

  double switches = 1;
  std::vector<Crossing> tiers;  // from the leaves up
};

/// How the part of a call that is simulated uses the hardware for the whole. By default, all is simulated.
class Folding final : public RankSelection {
 public:
  /// The first so many machines stand for all, and a connection that leaves them comes back in. For schedules
  /// that are the same when every rank is shifted by that many machines.
  static Folding by_period(const Layout& layout, int machines);
  /// The nodes on the longest path down each of NCCL's two trees stand for all of their height.
  /// With `first_tree_only`, the first tree's stands for both, which needs channels with equal shares.
  static Folding by_tree_height(const Layout& layout, bool first_tree_only);
  /// Every rank runs only the steps that a ring of `length` ranks would have, with chunks of the true size.
  static Folding ring_cut_to(int length);

  /// Each channel stands for so many alike ones, and asks that much more of whatever channels share.
  void set_channel_weight(double weight) { channel_weight_ = weight; }
  double channel_weight() const { return channel_weight_; }
  /// Without a period it only adds latency, so its links must then hold nothing up.
  void set_mean_fabric(std::optional<MeanFabric> mean) { mean_fabric_ = std::move(mean); }
  const std::optional<MeanFabric>& mean_fabric() const { return mean_fabric_; }

  bool has(int rank) const override;
  int stand_in(int rank) const override { return period_ ? rank % (*period_ * ranks_per_machine_) : rank; }
  TreeEdge stand_in_for_edge(TreeEdge edge, int parent) const override;
  /// How many of a communicator's ranks are simulated.
  int count_ranks(int all) const;
  /// How many ranks a simulated one stands for, relative to the others.
  int weight(int rank) const { return weights_.empty() ? 1 : weights_.at(rank / ranks_per_machine_); }

  /// The machine whose resources another's traffic uses.
  int wrap_machine(int machine) const { return period_ ? machine % *period_ : machine; }
  bool folds_trees() const { return !weights_.empty(); }
  const std::optional<int>& period() const { return period_; }
  const std::optional<int>& ring_length() const { return ring_length_; }

 private:
  struct LongestPath {
    std::vector<int> heights;  // by node; a leaf's is zero
    std::vector<int> nodes;    // by height
  };

  int tree_for(int tree) const { return first_tree_only_ ? 0 : tree; }

  int ranks_per_machine_ = 1;
  std::optional<int> period_;
  std::array<LongestPath, 2> paths_;
  bool first_tree_only_ = false;
  std::map<int, int> weights_;  // by node on a longest path
  std::optional<int> ring_length_;
  double channel_weight_ = 1;
  std::optional<MeanFabric> mean_fabric_;
};

}  // namespace collsim::inline timing

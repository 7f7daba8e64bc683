#pragma once

#include <vector>

#include "model/nccl/expert_layer.hpp"
#include "model/nccl/layout.hpp"

namespace collsim::inline nccl {

/// Where the tokens of an expert layer go, on one communicator. Every rank's tokens have the same chances,
/// and they are dealt so that the counts follow those closely, without the luck of one batch. A node is one
/// of the layout's, and so an NVLink domain.
class ExpertRouting {
 public:
  /// Throws CannotRun if no token could keep to the layer's `max_nodes`.
  ExpertRouting(const ExpertLayer& layer, const Layout& layout);

  const ExpertLayer& layer() const { return layer_; }
  int ranks() const { return static_cast<int>(seats_.size()); }
  int nodes() const { return static_cast<int>(members_.size()); }
  int local_experts() const { return layer_.experts / ranks(); }
  const std::vector<int>& ranks_of(int node) const { return members_[node]; }
  int node_of(int rank) const { return seats_[rank].node; }
  int index_in_node(int rank) const { return seats_[rank].index; }
  /// The rank through which another's tokens enter a node: the one of the same index, wrapped round.
  int forwarder(int source, int node) const {
    return members_[node][index_in_node(source) % members_[node].size()];
  }

  /// The copies of a token that a rank gets, on average: one for each expert with the low-latency kernels,
  /// and otherwise one for all.
  double copies_to_rank(int rank) const { return to_rank_[rank]; }
  /// The chance that a token has an expert in a node. For the normal kernels only.
  double copies_to_node(int node) const { return to_node_[node]; }
  /// Whether tokens cross the network once for each node, and are forwarded there.
  bool forwards() const { return layer_.kernel == ExpertKernel::normal && nodes() > 1; }
  /// What DeepEP's tests count of each token: its nodes where it is forwarded, and else its copies.
  double counted_copies() const;
  int hottest_rank() const;

  /// The ranks that get a copy of a token, node by node.
  std::vector<int> destinations(int source, int token) const;
  /// For the low-latency kernels only. Expert e is on rank e / `local_experts`.
  std::vector<int> experts_of(int source, int token) const;

 private:
  struct Seat {
    int node;
    int index;
  };

  void merge_copies(const std::vector<double>& picks);

  ExpertLayer layer_;
  std::vector<std::vector<int>> members_;  // by node
  std::vector<Seat> seats_;                // by rank
  std::vector<double> to_rank_;
  std::vector<double> to_node_;
};

}  // namespace collsim::inline nccl

#include "model/schedule/folding.hpp"

#include <algorithm>
#include <numeric>

namespace collsim::inline schedule {
namespace {

int measure_heights(const Layout& layout, int tree, int node, std::vector<int>& heights) {
  for (const int child : layout.node_tree(tree, node).children)
    heights[node] = std::max(heights[node], 1 + measure_heights(layout, tree, child, heights));
  return heights[node];
}

}  // namespace

Folding Folding::by_period(const Layout& layout, int machines) {
  Folding folding;
  folding.ranks_per_machine_ = layout.ranks_per_machine();
  folding.period_ = machines;
  return folding;
}

Folding Folding::by_tree_height(const Layout& layout, bool one_spine) {
  Folding folding;
  folding.one_spine_ = one_spine;
  folding.ranks_per_machine_ = layout.ranks_per_machine();
  for (const int tree : {0, 1}) {
    Spine& spine = folding.spines_[tree];
    int node = 0;
    while (const std::optional<int> parent = layout.node_tree(tree, node).parent) node = *parent;
    spine.heights.resize(layout.nodes());
    spine.nodes.resize(measure_heights(layout, tree, node, spine.heights) + 1);
    while (folding.tree_of_twin(tree) == tree) {
      spine.nodes[spine.heights[node]] = node;
      folding.weights_[node] = 0;
      const std::vector<int> children = layout.node_tree(tree, node).children;
      if (children.empty()) break;
      node = std::ranges::max(children, {}, [&](int child) { return spine.heights[child]; });
    }
  }
  // Nearly every node is a leaf in one of the trees, so its height in the other tells it apart.
  const auto& [first, second] = folding.spines_;
  for (int node = 0; node < layout.nodes(); ++node) {
    const int taller = first.heights[node] >= second.heights[node] ? 0 : 1;
    ++folding.weights_[folding.spines_[folding.tree_of_twin(taller)]
                           .nodes[folding.spines_[taller].heights[node]]];
  }
  return folding;
}

Folding Folding::ring_cut_to(int length) {
  Folding folding;
  folding.ring_length_ = length;
  return folding;
}

std::vector<int> Folding::kept_ranks(int ranks) const {
  std::vector<int> kept;
  if (weights_.empty()) {
    kept.resize(period_ ? *period_ * ranks_per_machine_ : ranks);
    std::iota(kept.begin(), kept.end(), 0);
  }
  for (const auto& [node, weight] : weights_) {
    for (int local = 0; local < ranks_per_machine_; ++local)
      kept.push_back(node * ranks_per_machine_ + local);
  }
  return kept;
}

bool Folding::keeps(int rank) const {
  return weights_.empty() ? wrap_rank(rank) == rank : weights_.contains(rank / ranks_per_machine_);
}

int Folding::twin_of_child(int tree, int child, int parent) const {
  const int height = spines_[tree].heights[parent / ranks_per_machine_] - 1;
  return spines_[tree_of_twin(tree)].nodes[height] * ranks_per_machine_ + child % ranks_per_machine_;
}

}  // namespace collsim::inline schedule

#include "sim/timing/folding.hpp"

#include <algorithm>

namespace collsim::inline timing {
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

Folding Folding::by_tree_height(const Layout& layout, bool first_tree_only) {
  Folding folding;
  folding.first_tree_only_ = first_tree_only;
  folding.ranks_per_machine_ = layout.ranks_per_machine();
  for (const int tree : {0, 1}) {
    LongestPath& path = folding.paths_[tree];
    int node = 0;
    while (const std::optional<int> parent = layout.node_tree(tree, node).parent) node = *parent;
    path.heights.resize(layout.nodes());
    path.nodes.resize(measure_heights(layout, tree, node, path.heights) + 1);
    while (folding.tree_for(tree) == tree) {
      path.nodes[path.heights[node]] = node;
      folding.weights_[node] = 0;
      const std::vector<int> children = layout.node_tree(tree, node).children;
      if (children.empty()) break;
      node = std::ranges::max(children, {}, [&](int child) { return path.heights[child]; });
    }
  }
  // Nearly every node is a leaf in one of the trees, so its height in the other tells it apart.
  const auto& [first, second] = folding.paths_;
  for (int node = 0; node < layout.nodes(); ++node) {
    const int taller = first.heights[node] >= second.heights[node] ? 0 : 1;
    ++folding.weights_[folding.paths_[folding.tree_for(taller)].nodes[folding.paths_[taller].heights[node]]];
  }
  return folding;
}

Folding Folding::ring_cut_to(int length) {
  Folding folding;
  folding.ring_length_ = length;
  return folding;
}

int Folding::count_ranks(int all) const {
  if (folds_trees()) return static_cast<int>(weights_.size()) * ranks_per_machine_;
  return period_ ? *period_ * ranks_per_machine_ : all;
}

bool Folding::has(int rank) const {
  return folds_trees() ? weights_.contains(rank / ranks_per_machine_) : stand_in(rank) == rank;
}

Folding::TreeEdge Folding::stand_in_for_edge(TreeEdge edge, int parent) const {
  const int height = paths_[edge.tree].heights[parent / ranks_per_machine_] - 1;
  const int tree = tree_for(edge.tree);
  return {tree, paths_[tree].nodes[height] * ranks_per_machine_ + edge.child % ranks_per_machine_};
}

}  // namespace collsim::inline timing

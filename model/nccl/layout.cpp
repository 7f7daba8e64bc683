#include "model/nccl/layout.hpp"

#include <algorithm>
#include <stdexcept>

namespace collsim::inline nccl {
namespace {

/// NCCL's first tree: node 0 is the root, and a node's height is its lowest set bit.
TreePlace place_in_first_tree(int node, int nodes) {
  TreePlace place;
  int bit = 1;
  while (bit < nodes && (node & bit) == 0) bit *= 2;
  if (node > 0) {
    place.parent = node / bit % 4 == 1 && node + bit < nodes ? node + bit : node - bit;
    place.slot = node < *place.parent ? 0 : 1;
    if (bit > 1) place.children[0] = node - bit / 2;
  }
  int reach = bit / 2;
  while (reach > 0 && node + reach >= nodes) reach /= 2;
  if (reach > 0) place.children[1] = node + reach;
  return place;
}

/// The second tree is the first mirrored, or shifted if the count is odd, so that leaves become inner nodes.
TreePlace place_in_tree(bool second, int node, int nodes) {
  if (!second) return place_in_first_tree(node, nodes);
  const bool mirrored = nodes % 2 == 0;
  TreePlace place = place_in_first_tree(mirrored ? nodes - 1 - node : (node + nodes - 1) % nodes, nodes);
  const auto relabel = [&](std::optional<int>& other) {
    if (other) other = mirrored ? nodes - 1 - *other : (*other + 1) % nodes;
  };
  relabel(place.parent);
  std::ranges::for_each(place.children, relabel);
  return place;
}

std::vector<int> shifted(std::vector<int> ranks, int first) {
  for (int& rank : ranks) rank += first;
  return ranks;
}

}  // namespace

MachineRun Layout::run_at(int MachineRun::*first, int number) const {
  if (!runs.empty()) return *std::prev(std::ranges::upper_bound(runs, number, {}, first));
  MachineRun all{.nodes_each = static_cast<int>(machine_nodes.size())};
  for (const NodeLayout& node : machine_nodes) all.ranks_each += static_cast<int>(node.ranks.size());
  return all;
}

int Layout::ranks() const {
  const MachineRun last = run_at(&MachineRun::first_machine, machines);
  return last.first_rank + (machines - last.first_machine) * last.ranks_each;
}

int Layout::nodes() const {
  const MachineRun last = run_at(&MachineRun::first_machine, machines);
  return last.first_node + (machines - last.first_machine) * last.nodes_each;
}

int Layout::machine_of(int rank) const {
  const MachineRun run = run_at(&MachineRun::first_rank, rank);
  return run.first_machine + (rank - run.first_rank) / run.ranks_each;
}

int Layout::node_of(int rank) const {
  const MachineRun run = run_at(&MachineRun::first_rank, rank);
  const int offset = rank - run.first_rank;
  for (int node = 0; node < run.nodes_each; ++node) {
    if (run.nodes_each == 1 ||
        std::ranges::binary_search(machine_nodes[run.first_shape + node].ranks, offset % run.ranks_each)) {
      return run.first_node + offset / run.ranks_each * run.nodes_each + node;
    }
  }
  throw std::logic_error("a rank belongs to no node");
}

int Layout::shape_index(int node) const {
  const MachineRun run = run_at(&MachineRun::first_node, node);
  return run.first_shape + (node - run.first_node) % run.nodes_each;
}

int Layout::machine_start(int node) const {
  const MachineRun run = run_at(&MachineRun::first_node, node);
  return run.first_rank + (node - run.first_node) / run.nodes_each * run.ranks_each;
}

std::vector<int> Layout::ranks_of(int node) const {
  return shifted(shape_of(node).ranks, machine_start(node));
}

int Layout::searched_ring(int channel, int node) const {
  const int count = static_cast<int>(shape_of(node).rings.size());
  const bool swapped = paired_rings && node % 2 == 1 && count % 2 == 0;
  return swapped ? (channel % count) ^ 1 : channel % count;
}

std::vector<int> Layout::ring(int channel) const {
  std::vector<int> order;
  order.reserve(ranks());
  for (int node = 0; node < nodes(); ++node) {
    const int first = machine_start(node);
    for (const int rank : shape_of(node).rings[searched_ring(channel, node)]) order.push_back(first + rank);
  }
  return order;
}

TreePlace Layout::tree_place(int tree, int node) const { return place_in_tree(tree == 1, node, nodes()); }

TreeLinks Layout::node_tree(int tree, int node) const {
  const TreePlace place = tree_place(tree, node);
  TreeLinks links{place.parent};
  for (const std::optional<int>& child : place.children) {
    if (child) links.children.push_back(*child);
  }
  return links;
}

TreeLinks Layout::tree(int channel, int rank) const {
  const int node = node_of(rank);
  const int searched = static_cast<int>(shape_of(node).chains.size());
  const auto chain_of = [&](int of) -> const auto& { return shape_of(of).chains[channel % searched]; };
  const auto rank_at = [&](int of, int position) { return machine_start(of) + chain_of(of)[position]; };
  const auto position_of_slot = [&](int of, int slot) {
    return tree_pattern == TreePattern::balanced && slot == 0 && chain_of(of).size() > 1 ? 1 : 0;
  };

  const std::vector<int>& chain = chain_of(node);
  const int position = static_cast<int>(std::ranges::find(chain, rank - machine_start(node)) - chain.begin());
  const TreePlace place = tree_place(tree_of(channel), node);

  TreeLinks links;
  if (position > 0) {
    links.parent = rank_at(node, position - 1);
  } else if (place.parent) {
    links.parent = rank_at(*place.parent, position_of_slot(*place.parent, place.slot));
  }
  if (position + 1 < std::ssize(chain)) links.children.push_back(rank_at(node, position + 1));
  for (const int slot : {0, 1}) {
    const std::optional<int> child = place.children[slot];
    if (child && position == position_of_slot(node, slot)) links.children.push_back(rank_at(*child, 0));
  }
  return links;
}

std::vector<int> Layout::heads(int node) const { return shifted(shape_of(node).heads, machine_start(node)); }

TreeLinks Layout::head_tree(int channel, int node, int head) const {
  const auto head_of = [&](int of) { return machine_start(of) + shape_of(of).heads[head]; };
  TreeLinks links = node_tree(head_tree_of(channel), node);
  if (links.parent) links.parent = head_of(*links.parent);
  for (int& child : links.children) child = head_of(child);
  return links;
}

}  // namespace collsim::inline nccl

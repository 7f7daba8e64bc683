#pragma once

#include <array>
#include <optional>
#include <vector>

namespace collsim::inline nccl {

/// Where a node's chain meets its child nodes: NCCL's patterns 1 and 3.
enum class TreePattern { balanced, plain };

/// One of NCCL's nodes: ranks that reach each other without the network. Ranks count from the machine's
/// first.
struct NodeLayout {
  std::vector<int> ranks;                // ascending
  std::vector<std::vector<int>> rings;   // the order of the ranks in each searched ring
  std::vector<std::vector<int>> chains;  // and in each searched tree; as many as rings
  std::vector<int> heads;                // of NVLS
  std::vector<std::vector<int>> collnet_chains;
  std::vector<int> collnet_heads;
};

/// A node's place in a binary tree over all the nodes.
struct TreePlace {
  std::optional<int> parent;
  int slot = 0;  // which of its parent's children it is
  std::array<std::optional<int>, 2> children;
};

struct TreeLinks {
  std::optional<int> parent;
  std::vector<int> children;
};

/// The rounds that one channel runs at once.
inline constexpr int p2p_rounds_per_batch = 8;

/// How releases differ in ordering sends and receives and in dealing them to channels.
enum class P2pStyle { until_2_21, until_2_27, current };

/// Machines in a row that are laid out alike.
struct MachineRun {
  int first_machine = 0;
  int first_node = 0;
  int first_rank = 0;
  int first_shape = 0;  // in Layout::machine_nodes
  int nodes_each = 0;
  int ranks_each = 0;
};

/// Who is next to whom in every ring and tree: all that a schedule needs to know of the hardware.
struct Layout {
  /// The nodes of one machine, nearly always one; where machines differ, of one of each kind.
  std::vector<NodeLayout> machine_nodes;
  int machines = 1;
  TreePattern tree_pattern = TreePattern::plain;
  bool paired_rings = false;  // crossNic 2: odd nodes swap each pair of rings
  int p2p_channels = 1;
  int p2p_channels_per_peer = 1;
  P2pStyle p2p_style = P2pStyle::current;
  std::vector<MachineRun> runs;  // empty if all machines are alike

  /// Of the first machine.
  int ranks_per_machine() const { return run_at(&MachineRun::first_rank, 0).ranks_each; }
  int ranks() const;
  int nodes() const;
  /// The run that holds a machine, a node or a rank, as `first` says.
  MachineRun run_at(int MachineRun::*first, int number) const;
  /// Counts the job's own machines, from 0.
  int machine_of(int rank) const;
  int node_of(int rank) const;
  /// The ranks of a node, ascending.
  std::vector<int> ranks_of(int node) const;
  /// Which of `machine_nodes` a node is like.
  int shape_index(int node) const;
  const NodeLayout& shape_of(int node) const { return machine_nodes[shape_index(node)]; }
  /// The first rank of the machine that holds a node.
  int machine_start(int node) const;
  /// Which of its searched rings a node gives to a channel.
  int searched_ring(int channel, int node) const;

  /// Every rank, in the order that data flows. Channels past the searched ones are copies.
  std::vector<int> ring(int channel) const;
  /// A node's links to other nodes in NCCL's first (0) or second (1) tree, and which of the two a channel
  /// uses.
  TreePlace tree_place(int tree, int node) const;
  TreeLinks node_tree(int tree, int node) const;
  int tree_of(int channel) const { return channel / static_cast<int>(shape_of(0).chains.size()) % 2; }
  static int head_tree_of(int channel) { return channel % 2; }
  TreeLinks tree(int channel, int rank) const;
  /// The NVLS heads of a node.
  std::vector<int> heads(int node) const;
  /// NVLSTree: the links of a node's `head`-th head to the same head of other nodes.
  TreeLinks head_tree(int channel, int node, int head) const;
};

}  // namespace collsim::inline nccl

#pragma once

namespace collsim::inline schedule {

/// The ranks whose lanes a schedule is asked for, and what serves in place of the others. By default, all.
class RankSelection {
 public:
  /// An edge of one of NCCL's two trees, named by its lower end.
  struct TreeEdge {
    int tree;
    int child;
  };

  virtual ~RankSelection() = default;

  virtual bool has(int /*rank*/) const { return true; }
  /// The rank whose connections serve for another's, with their far ends moved by as many ranks.
  virtual int stand_in(int rank) const { return rank; }
  /// The edge between selected ranks whose buffers serve for an edge with an end that is not selected.
  virtual TreeEdge stand_in_for_edge(TreeEdge edge, int /*parent*/) const { return edge; }
};

inline const RankSelection all_ranks{};

}  // namespace collsim::inline schedule

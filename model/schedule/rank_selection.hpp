#pragma once

namespace collsim::inline schedule {

/// The ranks whose lanes a schedule is asked for, and what serves in place of the others. By default, all.
class RankSelection {
 public:
  virtual ~RankSelection() = default;

  virtual bool has(int /*rank*/) const { return true; }
  /// The rank whose connections serve for another's, with their far ends moved by as many ranks.
  virtual int stand_in(int rank) const { return rank; }
};

inline const RankSelection all_ranks{};

}  // namespace collsim::inline schedule

#pragma once

#include <optional>

#include "model/nccl/layout.hpp"
#include "model/schedule/rank_selection.hpp"

namespace collsim::inline timing {

/// How the part of a call that is simulated uses the hardware for the whole. By default, all is simulated.
class Folding final : public RankSelection {
 public:
  /// The first so many machines stand for all, and a connection that leaves them comes back in. For schedules
  /// that are the same when every rank is shifted by that many machines.
  static Folding by_period(const Layout& layout, int machines) {
    Folding folding;
    folding.ranks_per_machine_ = layout.ranks_per_machine();
    folding.period_ = machines;
    return folding;
  }

  /// In each machine, the first of NVLS's heads stands for all ranks, and loads its NVLinks as all heads
  /// would.
  static Folding by_head(const Layout& layout) {
    Folding folding;
    folding.ranks_per_machine_ = layout.ranks_per_machine();
    folding.head_ = layout.shape_of(0).heads.front();
    return folding;
  }
  bool merges_heads() const { return head_.has_value(); }

  bool has(int rank) const override {
    return head_ ? rank % ranks_per_machine_ == *head_ : stand_in(rank) == rank;
  }
  int stand_in(int rank) const override { return period_ ? rank % (*period_ * ranks_per_machine_) : rank; }
  /// How many of a communicator's ranks are simulated.
  int count_ranks(int all) const {
    return period_ ? *period_ * ranks_per_machine_ : head_ ? all / ranks_per_machine_ : all;
  }
  /// The machine whose resources another's traffic uses.
  int wrap_machine(int machine) const { return period_ ? machine % *period_ : machine; }
  const std::optional<int>& period() const { return period_; }

 private:
  int ranks_per_machine_ = 1;
  std::optional<int> period_;
  std::optional<int> head_;
};

}  // namespace collsim::inline timing

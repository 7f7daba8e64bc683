#pragma once

#include <optional>
#include <vector>

#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

/// Leaves machines out of a job that has unlike ones. A stretch is a run of machines that differ in nothing:
/// not in their type, their faults or their switches. Each keeps its two ends, and so its links to the
/// others, and the same share of what lies between.
class Thinning {
 public:
  /// For the communicator of all ranks. The machine of `root` is kept.
  Thinning(const System& system, std::optional<int> root);

  int fewest_machines() const { return fewest_; }
  /// `machines` must differ from the job's by an even number, as NCCL may treat odd and even nodes
  /// differently.
  System with_machines(int machines) const;

 private:
  struct Stretch {
    Allocation where;
    int first_rank;

    int spare_pairs() const { return std::max(where.machines - 2, 0) / 2; }
  };

  System system_;
  std::vector<Stretch> stretches_;
  int fewest_ = 0;
};

}  // namespace collsim::inline reduce

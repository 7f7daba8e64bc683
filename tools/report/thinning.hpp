#pragma once

#include <span>
#include <vector>

#include "model/base/units.hpp"

namespace collsim::report {

/// Something to draw on a rank's timeline.
struct DrawnTask {
  int rank;
  Time start;
  Time length;
  int slices = 1;
};

/// Which tasks to keep for `most_slices`. Each rank and each stretch of time has an equal share, which it
/// spends on its longest tasks, and what it does not need goes to the others.
std::vector<bool> thin_out(std::span<const DrawnTask> tasks, int most_slices);

}  // namespace collsim::report

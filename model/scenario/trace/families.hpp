#pragma once

#include "model/scenario/trace/communicators.hpp"

namespace collsim::inline scenario {

/// Communicators that do the same side by side, such as all the tensor-parallel ones.
struct Family {
  Group group;                     // with those of the ranks that were not recorded
  std::vector<int> communicators;  // the recorded ones
};

/// Every communicator that has ranks is in one.
std::vector<Family> find_families(const std::vector<RecordedCommunicator>& communicators,
                                  const Recording& recording, int world_size);

}  // namespace collsim::inline scenario

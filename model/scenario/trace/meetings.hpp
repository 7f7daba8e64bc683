#pragma once

#include "model/scenario/trace/resize.hpp"

namespace collsim::inline scenario {

/// Gives a workload, which has a task for each activity, its groups, calls and meetings, and the operations
/// of NCCL's kernels. `first_task` is by timeline.
void add_meetings(Workload& workload, std::span<const int> first_task,
                  const std::vector<RecordedCommunicator>& communicators, const std::vector<Family>& families,
                  const Resizing& resizing, Warnings& warnings);

}  // namespace collsim::inline scenario

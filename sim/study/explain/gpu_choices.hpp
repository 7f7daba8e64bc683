#pragma once

#include <vector>

#include "model/scenario/scenario.hpp"

namespace collsim::inline study {

/// Other values for `job.gpus`, of as many GPUs as the job has on a node: one of each kind but the job's own.
/// Two are of a kind if a symmetry of the job's machines, with their faults and the NICs that NCCL may use,
/// turns one into the other. None if the job uses all GPUs.
std::vector<std::vector<int>> other_gpu_choices(const Scenario& scenario);

}  // namespace collsim::inline study

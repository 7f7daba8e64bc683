#pragma once

#include <vector>

#include "model/scenario/trace/coverage.hpp"
#include "model/scenario/workload/workload.hpp"

namespace collsim::check {

/// When one recorded rank's GPU did what.
struct GpuUse {
  Coverage compute;
  Coverage any;
  Coverage several_calls;  // two or more of NCCL's kernels at once
};

/// By timeline.
std::vector<GpuUse> find_gpu_use(const Workload& workload);

}  // namespace collsim::check

#pragma once

#include "validate/run/group/group.hpp"
#include "validate/run/nccl/case_log.hpp"

namespace collsim::run {

/// The two steps of a launched process that need a GPU. Each runs in a Child.
struct GpuSteps {
  struct Task {
    const Equipment& equipment;
    Placement::Seat seat;
    int ranks;
    const std::vector<TimedCall>& calls;
  };

  std::function<Equipment(const std::string& library)> inspect;
  std::function<void(const Task&, const Meeting&, const TimingSink&)> time_calls;
};

GpuSteps real_gpu_steps();

/// Times real NCCL with each process of a group as one rank, which forks a child for each setting. Only the
/// root records. It also throws for a failure on any rank, while the others return: a launcher would end the
/// root, with its cases unsaved, as soon as one of them failed.
void validate_launched_nccl(net::Group& group, const NcclOptions& options, const logs::Recorder& recorder,
                            const GpuSteps& steps);

}  // namespace collsim::run

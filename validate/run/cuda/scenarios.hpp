#pragma once

#include "model/base/value.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::run {

struct PipelineSetting {
  Collective collective;
  Algorithm algorithm;
  Protocol protocol;
  int ranks;
  int channels;
};

/// On one GPU, the rate at which the busiest rank sends when all the traffic together fills the memory.
Rate share_of_memory(const PipelineSetting& setting, Rate memory);

/// The ranks are GPUs on one switch, which each reaches at `link_rate`.
Value pipeline_scenario(const PipelineSetting& setting, int compute_capability, Rate link_rate);
/// A collective of one rank, which is a copy from its input to its output.
Value device_copy_scenario(int compute_capability);

}  // namespace collsim::run

// How a call's channels slow the compute on their GPU.

#pragma once

#include <span>

#include "model/base/units.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline scenario {

struct OverlapCosts;

/// The part of a computation that kernels of one grid take.
struct KernelShare {
  int blocks;
  float share;
};

/// What NCCL's kernels take from a GPU while they run.
struct ChannelLoad {
  double channels = 0;
  double memory = 0;  // as a share of its bandwidth
};

/// What a call copies in each GPU's memory.
Bytes copied_by(const Call& call, int ranks);

/// How many times as long a computation takes. Without `kernels`, it has far more blocks than there are SMs.
double stretch_of_compute(std::span<const KernelShare> kernels, int sms, const ChannelLoad& load,
                          const OverlapCosts& costs);

}  // namespace collsim::inline scenario

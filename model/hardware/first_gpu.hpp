#pragma once

#include "model/hardware/cluster.hpp"

namespace collsim::inline hardware {

/// Where one GPU must stand for all of a cluster's.
const Gpu& first_gpu(const Cluster& cluster);

/// Those of its model, or else of the model that is nearest in compute capability.
int count_sms(const Gpu& gpu);

}  // namespace collsim::inline hardware

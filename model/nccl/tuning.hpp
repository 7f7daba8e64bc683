#pragma once

#include "model/collective.hpp"
#include "model/nccl/communicator.hpp"

namespace collsim {

/// NCCL's own estimate of a call, by which it picks. The hardware must allow the algorithm.
Time estimate(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol);

}  // namespace collsim

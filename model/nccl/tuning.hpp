#pragma once

#include "model/nccl/collective.hpp"
#include "model/nccl/communicator.hpp"

namespace collsim::inline nccl {

/// NCCL's own estimate of a call, by which it picks. The hardware must allow the algorithm.
Time estimate(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol);
/// What it takes a large call to reach, as algbw.
Rate estimated_rate(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol);

/// The way that data takes in an algorithm that NCCL does not have.
struct Course {
  double local_hops;
  double network_hops;
  double load;  // on the links that bound a ring, for each byte of the call
};
/// By the figures that NCCL has for its rings.
Time estimate(const Communicator& comm, const Course& course, Bytes size, Protocol protocol);

}  // namespace collsim::inline nccl

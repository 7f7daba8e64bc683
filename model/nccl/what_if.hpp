#pragma once

#include "model/base/value.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"

// Algorithms that NCCL does not have, planned as if it did: with its channels, buffers and protocols.

namespace collsim::inline nccl {

struct Communicator;

/// Reads an `algorithm`, which must be one that can run the collective.
Strategy read_strategy(const Value& value, Collective collective);

/// The algorithm of a call whose strategy is not NCCL's. Throws InputError if the job cannot run it.
Algorithm what_if_algorithm(const Communicator& comm, const Call& call);
/// The algorithm of NCCL's whose NICs and relays a what-if uses. Any other is its own.
Algorithm wired_like(Algorithm algorithm);

/// What NCCL's figures for its rings say of a what-if, to pick a protocol by.
Time estimate_what_if(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol);
Choice divide_what_if(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol);

}  // namespace collsim::inline nccl

#pragma once

#include <vector>

#include "model/nccl/collective.hpp"
#include "model/nccl/communicator.hpp"

namespace collsim::inline nccl {

/// Everything that the settings and the hardware allow, best estimate first. Empty for P2P.
std::vector<Candidate> list_candidates(const Communicator& comm, const Call& call);

/// Throws the InputError that says why a call has no candidate.
[[noreturn]] void refuse(const Communicator& comm, const Call& call);
/// Throws InputError if the network plugin cannot carry the protocol that was picked.
void require_carried(const Communicator& comm, const Call& call, Protocol protocol);
void warn_of_ring_fallback(const Communicator& comm, Warnings& warnings);

}  // namespace collsim::inline nccl

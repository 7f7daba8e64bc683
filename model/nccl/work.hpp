#pragma once

#include <vector>

#include "model/nccl/collective.hpp"
#include "model/nccl/communicator.hpp"
#include "model/nccl/registration.hpp"

namespace collsim::inline nccl {

/// The channels, shares and chunk that NCCL gives a call once it has picked an algorithm and a protocol.
/// A tuner may state the channels, up to those that the communicator has.
Choice divide_work(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol,
                   Registration registration, int tuners_channels = 0);
/// The chunk for a channel that carries `load` of the call.
Bytes chunk_size(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol,
                 Bytes load);

/// The payload of one full slot of a connection's buffer.
Bytes slot_payload(const Communicator& comm, Protocol protocol);
/// Pieces of the given size, the last of which takes what is left.
std::vector<Bytes> cut(Bytes whole, Bytes piece);
/// What each of at most so many channels gets if whole pieces are dealt to them in turn.
std::vector<Bytes> deal(Bytes whole, Bytes piece, int channels);

}  // namespace collsim::inline nccl

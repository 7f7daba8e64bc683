#pragma once

#include "model/collective.hpp"
#include "model/nccl/communicator.hpp"

namespace collsim {

/// The channels that sends and receives may use.
int p2p_channels(const Communicator& comm);
/// The most that one message is spread over, for a rank that talks to so many peers at once.
int p2p_channels_per_peer(const Communicator& comm, int peers);
/// How NCCL runs a call as grouped sends and receives.
Choice choose_p2p(const Communicator& comm, const Call& call);

}  // namespace collsim

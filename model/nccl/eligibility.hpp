#pragma once

#include <optional>
#include <string_view>

#include "model/nccl/collective.hpp"
#include "model/nccl/communicator.hpp"

namespace collsim::inline nccl {

/// Why the release, the hardware or the call rules an algorithm out, in words that follow its name.
std::optional<std::string_view> obstacle(const Communicator& comm, const Call& call, Algorithm algorithm);

/// Whether an algorithm has the protocol, and NCCL_PROTO or else the hardware allows it.
bool allows(const Communicator& comm, Collective collective, Algorithm algorithm, Protocol protocol);

}  // namespace collsim::inline nccl

#pragma once

#include <optional>
#include <string_view>

#include "model/nccl/collective.hpp"
#include "model/nccl/communicator.hpp"

namespace collsim::inline nccl {

/// Why a call still goes through NCCL's own buffers. Empty if peers or the NVSwitch use the caller's.
std::optional<std::string_view> why_not_registered(const Communicator& comm, const Job& job, const Call& call,
                                                   Algorithm algorithm, Protocol protocol);

/// The channels of a call on registered buffers that would otherwise get `usual`.
int registered_channels(const Communicator& comm, const Call& call, Algorithm algorithm, int usual);

}  // namespace collsim::inline nccl

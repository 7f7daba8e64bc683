#pragma once

#include <optional>
#include <string_view>

#include "model/hardware/job.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline nccl {

struct Communicator;

/// Who works on the caller's buffers.
struct Registration {
  bool with_peers = false;  // or with the NVSwitch
  NicAccess nics = NicAccess::staged;
};

Registration find_registration(const Communicator& comm, const Job& job, const Call& call,
                               Algorithm algorithm, Protocol protocol);
/// Why a call still goes through NCCL's own buffers. Empty if peers, the NVSwitch or NICs use the caller's.
std::optional<std::string_view> why_not_registered(const Communicator& comm, const Job& job, const Call& call,
                                                   Algorithm algorithm, Protocol protocol);

/// The channels of a collective that gets `usual` on buffers that are not registered.
int registered_channels(const Communicator& comm, const Call& call, Algorithm algorithm,
                        Registration registration, int usual);

}  // namespace collsim::inline nccl

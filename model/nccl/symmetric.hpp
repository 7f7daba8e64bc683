#pragma once

#include <optional>
#include <string_view>

#include "model/nccl/collective.hpp"
#include "model/nccl/communicator.hpp"

namespace collsim::inline nccl {

/// Why no symmetric kernel can run a call whose buffers are in windows. Empty if one can.
std::optional<std::string_view> why_not_symmetric(const Communicator& comm, const Call& call);

/// The symmetric kernel that NCCL rates best, if one can run.
std::optional<Candidate> best_symmetric_kernel(const Communicator& comm, const Call& call);

/// The blocks and shares of a symmetric kernel.
Choice divide_symmetric(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol);

}  // namespace collsim::inline nccl

#pragma once

#include "validate/logs/case.hpp"
#include "validate/run/nccl/options.hpp"

namespace collsim::run {

/// Times real NCCL on this machine, in a process of its own for each setting, with a thread for each rank.
void validate_nccl(const NcclOptions& options, const logs::Recorder& recorder);

}  // namespace collsim::run

#pragma once

#include <string>

namespace collsim::run {

/// The processes that compute on a GPU, by NVML, which comes with the driver. That includes the server of MPS
/// and its clients. Zero if NVML cannot tell. Unlike CUDA, it may be used before a fork.
int count_gpu_processes(const std::string& uuid);

}  // namespace collsim::run

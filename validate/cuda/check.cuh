#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace collsim::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the next launch would be blamed for it too.
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
}

inline void check_launch() { check(cudaGetLastError(), "launch a kernel"); }

inline cudaStream_t as_stream(void* stream) { return static_cast<cudaStream_t>(stream); }

__device__ inline std::size_t grid_thread() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline std::size_t grid_threads() { return std::size_t{gridDim.x} * blockDim.x; }

}  // namespace collsim::cuda

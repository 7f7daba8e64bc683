#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "validate/run/cuda/runtime.hpp"

namespace collsim::run::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the next launch would be blamed for it too.
  const std::string message = std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw std::runtime_error(message);
}

inline void check_launch() { check(cudaGetLastError(), "launch a kernel"); }

inline cudaStream_t as_stream(void* stream) { return static_cast<cudaStream_t>(stream); }

inline int selected_multiprocessors() {
  int device = 0;
  int count = 0;
  check(cudaGetDevice(&device), "name the selected GPU");
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device), "describe a GPU");
  return count;
}

/// How many blocks of a kernel the selected GPU holds at once.
template <class Kernel>
int resident_blocks(Kernel kernel, int threads) {
  int on_each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&on_each, kernel, threads, 0), "size a grid");
  return on_each * selected_multiprocessors();
}

__device__ inline std::size_t grid_thread() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline std::size_t grid_threads() { return std::size_t{gridDim.x} * blockDim.x; }

}  // namespace collsim::run::cuda

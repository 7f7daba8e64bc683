#include <algorithm>

#include "validate/cuda/check.cuh"
#include "validate/cuda/runtime.hpp"

namespace collsim::cuda {
namespace {

__global__ void add_floats(float* sum, const float* a, const float* b, std::size_t count) {
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) sum[i] = a[i] + b[i];
}

}  // namespace

std::optional<std::string> why_unavailable() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver is installed";
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return std::string("no usable GPU: ") + cudaGetErrorString(status);
  if (count == 0) return "no GPU was found";
  return std::nullopt;
}

int device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

DeviceInfo device_info(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describe a GPU");
  return {properties.name, properties.multiProcessorCount, static_cast<std::size_t>(properties.l2CacheSize)};
}

void select_device(int device) { check(cudaSetDevice(device), "select a GPU"); }

void* allocate_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate GPU memory");
  return memory;
}

void free_device(void* memory) { cudaFree(memory); }

void* allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped), "pin host memory");
  return memory;
}

void free_pinned(void* memory) { cudaFreeHost(memory); }

void* create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

void destroy_stream(void* stream) { cudaStreamDestroy(as_stream(stream)); }

void synchronize(void* stream) { check(cudaStreamSynchronize(as_stream(stream)), "finish a stream's work"); }

void copy_now(void* to, const void* from, std::size_t bytes) {
  copy(cudaStreamPerThread, to, from, bytes);
  synchronize(cudaStreamPerThread);
}

void copy(void* stream, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, as_stream(stream)), "copy memory");
}

void add(void* stream, float* sum, const float* a, const float* b, std::size_t count) {
  constexpr unsigned threads = 256;
  const auto blocks = static_cast<unsigned>(std::min<std::size_t>(count / threads + 1, 1024));
  add_floats<<<blocks, threads, 0, as_stream(stream)>>>(sum, a, b, count);
  check_launch();
}

}  // namespace collsim::cuda

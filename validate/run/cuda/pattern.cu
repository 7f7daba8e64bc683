#include <algorithm>

#include "validate/run/cuda/check.cuh"
#include "validate/run/cuda/kernels.hpp"
#include "validate/run/data/test_value.hpp"

namespace collsim::run::cuda {
namespace {

constexpr unsigned threads = 256;

unsigned blocks_for(std::size_t count) {
  return static_cast<unsigned>(std::min<std::size_t>(count / threads + 1, 4096));
}

__device__ float value_at(const Pattern& pattern, std::size_t index) {
  return test_value(pattern.address / sizeof(float) + index, pattern.first_rank, pattern.ranks);
}

__global__ void write_pattern(float* data, std::size_t count, Pattern pattern) {
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) data[i] = value_at(pattern, i);
}

__global__ void find_difference(const float* data, std::size_t count, Pattern pattern, Alarms* alarms) {
  bool wrong = false;
  for (std::size_t i = grid_thread(); i < count; i += grid_threads())
    wrong |= data[i] != value_at(pattern, i);
  if (wrong) alarms->wrong_data = 1;
}

}  // namespace

void fill(void* stream, void* data, std::size_t bytes, Pattern pattern) {
  const std::size_t count = bytes / sizeof(float);
  write_pattern<<<blocks_for(count), threads, 0, as_stream(stream)>>>(static_cast<float*>(data), count,
                                                                      pattern);
  check_launch();
}

void compare(void* stream, const void* data, std::size_t bytes, Pattern pattern, Alarms* alarms) {
  const std::size_t count = bytes / sizeof(float);
  find_difference<<<blocks_for(count), threads, 0, as_stream(stream)>>>(static_cast<const float*>(data),
                                                                        count, pattern, alarms);
  check_launch();
}

}  // namespace collsim::run::cuda

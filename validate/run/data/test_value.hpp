#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define COLLSIM_ALSO_ON_GPU __host__ __device__
#else
#define COLLSIM_ALSO_ON_GPU
#endif

namespace collsim::run {

/// The sum over a run of ranks of their test data at one element. Each has a whole number from 1 to 1024, by
/// Fibonacci hashing, times its rank plus one. Over 128 ranks that stays under 8256 x 1024 < 2^24, so sums of
/// floats are exact in any order.
COLLSIM_ALSO_ON_GPU inline float test_value(std::uint64_t element, int first_rank, int ranks) {
  const auto base = static_cast<int>((element * 0x9e3779b97f4a7c15U) >> 54U) + 1;
  const int weight = ranks * first_rank + ranks * (ranks + 1) / 2;
  return static_cast<float>(base * weight);
}

}  // namespace collsim::run

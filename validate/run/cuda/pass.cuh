#pragma once

#include <cuda_runtime.h>

namespace collsim::run::cuda {

/// Stores a + b in two places, as one of `threads` threads. `b` and `also_to` may be null. Loads bypass L1,
/// which may hold a slot's last message, and all of a turn's are issued before any is used.
__device__ inline void fused_pass(float4* to, float4* also_to, const float4* a, const float4* b,
                                  unsigned count, unsigned thread, unsigned threads) {
  constexpr unsigned unroll = 4;
  for (unsigned first = thread; first < count; first += unroll * threads) {
    float4 x[unroll] = {};
    float4 y[unroll] = {};
#pragma unroll
    for (unsigned k = 0; k < unroll; ++k) {
      const unsigned i = first + k * threads;
      if (i < count) x[k] = __ldcg(a + i);
      if (i < count && b != nullptr) y[k] = __ldcg(b + i);
    }
#pragma unroll
    for (unsigned k = 0; k < unroll; ++k) {
      const unsigned i = first + k * threads;
      const float4 sum{x[k].x + y[k].x, x[k].y + y[k].y, x[k].z + y[k].z, x[k].w + y[k].w};
      if (i < count) __stcg(to + i, sum);
      if (i < count && also_to != nullptr) __stcg(also_to + i, sum);
    }
  }
}

}  // namespace collsim::run::cuda

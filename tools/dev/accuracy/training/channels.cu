// A stand-in for NCCL's kernel, which cannot share one GPU's SMs and memory with a peer over NVLink. It has
// the block, registers and shared memory that traces show for the real one, and copies at a chosen rate.

#include <cuda_runtime.h>

#include <cstdint>

namespace {

constexpr int threads = 544;
constexpr int shared_bytes = 100 << 10;
constexpr int unroll = 8;
constexpr std::int64_t slice = 1 << 16;  // in vectors of 16 bytes

__device__ std::uint64_t now_ns() {
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void __maxnreg__(96) copy(const int4* from, int4* to, std::int64_t vectors, std::int64_t slice_ns,
                                     std::uint64_t total_ns, unsigned long long* copied) {
  __shared__ bool done;
  // NCCL's kernel leaves no registers for another block, and ptxas allots only those that are live.
  float ballast[36];
  for (int i = 0; i < 36; ++i) ballast[i] = reinterpret_cast<const volatile float*>(from)[i];
  const std::uint64_t start = now_ns();
  std::int64_t count = 0;
  do {
    const std::int64_t first = (count * gridDim.x + blockIdx.x) * slice % vectors;
    for (std::int64_t i = threadIdx.x; slice_ns >= 0 && i < slice; i += threads * unroll) {
      int4 held[unroll];
      for (int k = 0; k < unroll; ++k) held[k] = __ldcs(from + first + (i + k * threads) % slice);
      for (int k = 0; k < unroll; ++k) {
        if (i + k * threads < slice) to[first + i + k * threads] = held[k];
      }
    }
    ++count;
    __syncthreads();
    if (threadIdx.x == 0) {
      while (slice_ns > 0 && now_ns() - start < static_cast<std::uint64_t>(count * slice_ns)) {
      }
      done = now_ns() - start > total_ns;
    }
    __syncthreads();
  } while (!done);
  for (int i = 0; i < 36; ++i) reinterpret_cast<volatile float*>(to)[i] = ballast[i];
  if (threadIdx.x == 0 && slice_ns >= 0) atomicAdd(copied, count * slice * sizeof(int4));
}

}  // namespace

/// Each channel copies 1 MiB every `slice_ns`: as fast as it can with 0, and nothing with less.
extern "C" void run_channels(cudaStream_t stream, int channels, const int4* from, int4* to,
                             std::int64_t vectors, std::int64_t slice_ns, std::uint64_t total_ns,
                             unsigned long long* copied) {
  cudaFuncSetAttribute(copy, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  copy<<<channels, threads, shared_bytes, stream>>>(from, to, vectors, slice_ns, total_ns, copied);
}

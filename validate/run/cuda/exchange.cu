// All-to-all within one GPU, four ways. Where a grid has three dimensions, z is the sender and y the
// receiver.

#include <cooperative_groups.h>

#include "validate/run/cuda/check.cuh"
#include "validate/run/cuda/kernels.hpp"

namespace collsim::run::cuda {
namespace {

namespace groups = cooperative_groups;

constexpr unsigned threads = 256;
constexpr unsigned tile_floats = 8 * threads;
constexpr unsigned unroll = 4;

template <class Item>
struct Messages {
  Item* output;
  const Item* input;
  unsigned ranks;
  std::size_t count;  // in each

  __device__ const Item* sent(unsigned from, unsigned to) const {
    return input + (from * ranks + to) * count;
  }
  __device__ Item* received(unsigned from, unsigned to) const { return output + (to * ranks + from) * count; }
};

__global__ void by_element(Messages<float> messages) {
  const std::size_t i = grid_thread();
  if (i < messages.count)
    messages.received(blockIdx.z, blockIdx.y)[i] = messages.sent(blockIdx.z, blockIdx.y)[i];
}

__global__ void by_tile(Messages<float> messages) {
  __shared__ float4 tile[tile_floats / 4];
  const std::size_t first = std::size_t{blockIdx.x} * tile_floats;
  const std::size_t count = messages.count - first;
  const float* from = messages.sent(blockIdx.z, blockIdx.y) + first;
#pragma unroll
  for (unsigned k = 0; k < tile_floats / threads; ++k) {
    const unsigned i = k * threads + threadIdx.x;
    if (i < count) reinterpret_cast<float*>(tile)[i] = from[i];
  }
  __syncthreads();
  auto* to = reinterpret_cast<float4*>(messages.received(blockIdx.z, blockIdx.y) + first);
  for (unsigned i = threadIdx.x; i < tile_floats / 4 && i < count / 4; i += threads) to[i] = tile[i];
}

/// In round r every rank sends to the one r places on. Warps share out a round, and the grid meets after it.
__global__ void by_round(Messages<float4> messages) {
  const groups::grid_group grid = groups::this_grid();
  const auto warp = groups::tiled_partition<warp_threads>(groups::this_thread_block());
  const auto warp_index = static_cast<unsigned>(grid.thread_rank() / warp.size());
  const auto warps_per_rank = static_cast<unsigned>(grid.size() / warp.size() / messages.ranks);
  const unsigned sender = warp_index / warps_per_rank;
  for (unsigned round = 0; round < messages.ranks; ++round) {
    if (round > 0) grid.sync();
    if (sender >= messages.ranks) continue;
    const unsigned receiver = (sender + round) % messages.ranks;
    const float4* from = messages.sent(sender, receiver);
    float4* to = messages.received(sender, receiver);
    const std::size_t first = warp_index % warps_per_rank * warp.size() + warp.thread_rank();
    for (std::size_t i = first; i < messages.count; i += warps_per_rank * warp.size()) to[i] = from[i];
  }
}

__global__ void by_vector(Messages<float4> messages) {
  const float4* from = messages.sent(blockIdx.z, blockIdx.y);
  float4* to = messages.received(blockIdx.z, blockIdx.y);
  const std::size_t first = std::size_t{blockIdx.x} * threads * unroll + threadIdx.x;
  float4 held[unroll];
#pragma unroll
  for (unsigned k = 0; k < unroll; ++k) {
    if (first + k * threads < messages.count) held[k] = from[first + k * threads];
  }
#pragma unroll
  for (unsigned k = 0; k < unroll; ++k) {
    if (first + k * threads < messages.count) to[first + k * threads] = held[k];
  }
}

template <class Item>
void launch(void (*kernel)(Messages<Item>), Messages<Item> messages, unsigned per_block,
            cudaStream_t stream) {
  const dim3 grid(static_cast<unsigned>((messages.count + per_block - 1) / per_block), messages.ranks,
                  messages.ranks);
  kernel<<<grid, threads, 0, stream>>>(messages);
  check_launch();
}

void launch_rounds(Messages<float4> messages, cudaStream_t stream) {
  void* arguments[] = {&messages};
  check(cudaLaunchCooperativeKernel(by_round, resident_blocks(by_round, threads), threads, arguments, 0,
                                    stream),
        "launch a cooperative kernel");
}

}  // namespace

void exchange(void* stream, Exchange way, void* output, const void* input, int ranks,
              std::size_t message_bytes) {
  const Messages<float> floats{static_cast<float*>(output), static_cast<const float*>(input),
                               static_cast<unsigned>(ranks), message_bytes / sizeof(float)};
  const Messages<float4> vectors{static_cast<float4*>(output), static_cast<const float4*>(input),
                                 static_cast<unsigned>(ranks), message_bytes / sizeof(float4)};
  switch (way) {
    case Exchange::element: return launch(by_element, floats, threads, as_stream(stream));
    case Exchange::tiled: return launch(by_tile, floats, tile_floats, as_stream(stream));
    case Exchange::cooperative: return launch_rounds(vectors, as_stream(stream));
    case Exchange::vectorized: return launch(by_vector, vectors, threads * unroll, as_stream(stream));
  }
}

}  // namespace collsim::run::cuda

#include "validate/run/cuda/check.cuh"
#include "validate/run/cuda/flags.cuh"
#include "validate/run/cuda/pass.cuh"

namespace collsim::run::cuda {
namespace {

__global__ void stay_busy(std::uint64_t duration_ns) {
  const std::uint64_t end = nanoseconds() + duration_ns;
  while (nanoseconds() < end) {
  }
}

__global__ void nothing() {}

__global__ void bounce(std::byte* flags, std::uint32_t round_trips, Alarms* alarms) {
  const std::byte* ours = flags + blockIdx.x * (bounce_flag_bytes / 2);
  std::byte* theirs = flags + (1 - blockIdx.x) * (bounce_flag_bytes / 2);
  Waiter waiter(alarms);
  for (std::uint32_t trip = 1; trip <= round_trips; ++trip) {
    if (blockIdx.x == 0) store_flag(theirs, trip);
    waiter.until([&] { return load_acquire(ours, false) == trip; });
    if (blockIdx.x == 1) store_flag(theirs, trip);
  }
}

__global__ void pass_shares(float4* to, const float4* a, const float4* b, std::size_t count) {
  const std::size_t begin = count * blockIdx.x / gridDim.x;
  const std::size_t end = count * (blockIdx.x + 1) / gridDim.x;
  fused_pass(to + begin, nullptr, a + begin, b == nullptr ? nullptr : b + begin,
             static_cast<unsigned>(end - begin), threadIdx.x, blockDim.x);
}

}  // namespace

void hold(void* stream, double microseconds) {
  stay_busy<<<1, 1, 0, as_stream(stream)>>>(static_cast<std::uint64_t>(microseconds * 1e3));
  check_launch();
}

void launch_nothing(void* stream) {
  nothing<<<1, 1, 0, as_stream(stream)>>>();
  check_launch();
}

void bounce_flag(void* stream, void* flags, int round_trips, Alarms* alarms) {
  bounce<<<2, 1, 0, as_stream(stream)>>>(static_cast<std::byte*>(flags), round_trips, alarms);
  check_launch();
}

void copy_or_add(void* stream, int blocks, void* to, const void* a, const void* b, std::size_t bytes) {
  constexpr int ring_threads = 512;
  pass_shares<<<blocks, ring_threads, 0, as_stream(stream)>>>(
      static_cast<float4*>(to), static_cast<const float4*>(a), static_cast<const float4*>(b),
      bytes / sizeof(float4));
  check_launch();
}

}  // namespace collsim::run::cuda

#pragma once

#include <cstdint>

#include "validate/run/cuda/kernels.hpp"

namespace collsim::run::cuda {

__device__ inline std::uint64_t nanoseconds() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// Polls, but not for ever. Once any thread has run out of time, all stop waiting and their kernels drain.
class Waiter {
 public:
  __device__ explicit Waiter(Alarms* alarms) : alarms_(alarms) {}

  template <class Ready>
  __device__ void until(Ready ready) {
    constexpr unsigned polls_per_check = 1 << 14;  // Reading the alarm crosses PCIe.
    std::uint64_t deadline = 0;
    for (unsigned polls = 1; !ready() && !gave_up_; ++polls) {
      if (polls % polls_per_check != 0) continue;
      if (deadline == 0) deadline = nanoseconds() + spin_limit_seconds * 1'000'000'000ULL;
      if (nanoseconds() > deadline) alarms_->timed_out = 1;
      gave_up_ = alarms_->timed_out != 0;
    }
  }

 private:
  volatile Alarms* alarms_;
  bool gave_up_ = false;
};

__device__ inline std::uint32_t load_acquire(const void* flag, bool across_gpus) {
  std::uint32_t value;
  if (across_gpus) {
    asm volatile("ld.acquire.sys.global.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  } else {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  }
  return value;
}

/// Orders what this thread has done or seen before the flags that it stores next.
__device__ inline void fence(bool across_gpus) {
  if (across_gpus) {
    asm volatile("fence.acq_rel.sys;" ::: "memory");
  } else {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  }
}

__device__ inline void store_flag(void* flag, std::uint32_t value) {
  asm volatile("st.relaxed.sys.global.u32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

/// A line of the LL protocol. Each aligned 8 B arrives whole, so a flag vouches for the float beside it.
struct alignas(16) Line {
  float first;
  std::uint32_t first_flag;
  float second;
  std::uint32_t second_flag;
};

__device__ inline Line load_line(const Line* from) {
  Line line;
  asm volatile("ld.volatile.global.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=f"(line.first), "=r"(line.first_flag), "=f"(line.second), "=r"(line.second_flag)
               : "l"(from));
  return line;
}

__device__ inline void store_line(Line* to, float2 data, std::uint32_t flag) {
  asm volatile("st.volatile.global.v4.b32 [%0], {%1, %3, %2, %3};" ::"l"(to), "f"(data.x), "f"(data.y),
               "r"(flag));
}

}  // namespace collsim::run::cuda

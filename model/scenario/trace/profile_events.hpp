// The events of a PyTorch profiler's trace that a replay needs.

#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {

/// A kernel, a copy or a memset.
struct GpuEvent {
  enum class Kind : std::uint8_t { kernel, nccl, copy, blocking_copy };

  Interval time;
  std::int64_t correlation;  // with its launch
  int stream;
  int blocks;
  Kind kind;
  std::size_t nccl_kernel = 0;  // its place in the list of them
};

/// What an NCCL kernel says of itself.
struct NcclKernel {
  std::optional<RecordedCall> call;  // from 2024 on, but not for a batch
  std::optional<RecordedCall> by_name;
};

/// A call to CUDA's runtime or driver.
struct RuntimeCall {
  enum class Kind : std::uint8_t { other, stream_wait, device_sync, stream_sync, event_sync };

  Interval time;
  std::int64_t correlation;
  int thread;
  Kind kind;
};

/// A span of the host's around a call to NCCL.
struct CallSpan {
  enum class Kind : std::uint8_t { c10d, parameters, annotation };

  Interval time;
  int thread;
  Kind kind;
  std::optional<RecordedCall> call;
};

/// What `enable_cuda_sync_events` adds to a cudaStreamWaitEvent.
struct StreamWait {
  std::optional<int> stream;
  std::optional<int> awaited_stream;
  std::int64_t recorded_at = 0;  // the correlation of the event's record
};

/// Its times count from the first stamp in the file. Each list is in order of start.
struct ProfileEvents {
  RankRecord header;  // with the steps
  std::vector<GpuEvent> gpu;
  std::vector<NcclKernel> nccl_kernels;  // in the file's order
  std::vector<RuntimeCall> runtime;
  std::vector<CallSpan> call_spans;
  std::map<std::int64_t, StreamWait> stream_waits;  // by correlation
  std::vector<Interval> overheads;                  // the profiler's own
  bool has_operators = false;                       // of PyTorch, without which no pass can be told
  std::vector<Time> backward_starts;                // of autograd's functions
};

}  // namespace collsim::inline scenario

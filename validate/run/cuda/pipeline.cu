// Executes a schedule's steps. As in the model, a block is one channel of one rank, and a lane is some of its
// warps.

#include "validate/run/cuda/check.cuh"
#include "validate/run/cuda/flags.cuh"
#include "validate/run/cuda/pass.cuh"

namespace collsim::run::cuda {
namespace {

constexpr int block_threads = block_warps * warp_threads;

/// A lane's end of a connection. Messages are numbered on from call to call, so no flag is ever reset.
struct End {
  std::byte* slots;
  const std::byte* their_count;
  std::byte* our_count;
  std::uint32_t slot_bytes;
  std::uint32_t window;
  std::uint32_t next;
  std::uint32_t seen = 0;  // their count when it was last read

  __device__ std::byte* slot() const { return slots + std::size_t{next % window} * slot_bytes; }
};

__device__ End receiving_end(const PortRow& port, std::byte* own, std::byte* peer, std::uint32_t call) {
  return {own + port.slots, own + port.posted, peer + port.freed,
          port.slot_bytes,  port.window,       call * port.messages};
}

__device__ End sending_end(const PortRow& port, std::byte* own, std::byte* peer, std::uint32_t call) {
  return {peer + port.slots, own + port.freed, peer + port.posted,
          port.slot_bytes,   port.window,      call * port.messages};
}

class Lane {
 public:
  __device__ Lane(const PipelineCall& call, const LaneRow& row)
      : memory_(call.memory[row.rank]),
        in_(receiving_end(row.in, memory_.mailbox, call.memory[row.in.peer].mailbox, call.number)),
        out_(sending_end(row.out, memory_.mailbox, call.memory[row.out.peer].mailbox, call.number)),
        waiter_(call.alarms),
        thread_(threadIdx.x - row.first_warp * warp_threads),
        threads_(row.warps * warp_threads),
        barrier_(row.barrier),
        low_latency_(row.low_latency),
        across_gpus_(call.across_gpus) {}

  __device__ void run(const StepRow& step) {
    if (step.sends && out_.next >= out_.window) wait_for_count(out_, out_.next - out_.window + 1);
    if (low_latency_) {
      pass_lines(step);
    } else {
      if (step.receives) wait_for_count(in_, in_.next + 1);
      pass_vectors(step);
    }
    finish(step);
  }

 private:
  __device__ void wait_for_count(End& end, std::uint32_t least) {
    if (end.seen >= least) return;
    waiter_.until([&] { return (end.seen = load_acquire(end.their_count, across_gpus_)) >= least; });
  }

  __device__ void pass_vectors(const StepRow& step) const {
    const std::byte* own = step.reads_input ? memory_.input + step.input_offset : nullptr;
    std::byte* result = step.writes_output ? memory_.output + step.output_offset : nullptr;
    fused_pass(reinterpret_cast<float4*>(step.sends ? out_.slot() : result),
               reinterpret_cast<float4*>(step.sends ? result : nullptr),
               reinterpret_cast<const float4*>(step.receives ? in_.slot() : own),
               reinterpret_cast<const float4*>(step.receives ? own : nullptr), step.bytes / sizeof(float4),
               thread_, threads_);
  }

  __device__ void pass_lines(const StepRow& step) {
    const auto* own = reinterpret_cast<const float2*>(memory_.input + step.input_offset);
    auto* result = reinterpret_cast<float2*>(memory_.output + step.output_offset);
    const auto* from = reinterpret_cast<const Line*>(step.receives ? in_.slot() : nullptr);
    auto* to = reinterpret_cast<Line*>(step.sends ? out_.slot() : nullptr);
    for (unsigned i = thread_; i < step.bytes / sizeof(float2); i += threads_) {
      const float2 mine = step.reads_input ? __ldcg(own + i) : float2{};
      Line line{};
      if (step.receives) {
        waiter_.until([&] {
          line = load_line(from + i);
          return line.first_flag == in_.next + 1 && line.second_flag == in_.next + 1;
        });
      }
      const float2 sum{mine.x + line.first, mine.y + line.second};
      if (step.sends) store_line(to + i, sum, out_.next + 1);
      if (step.writes_output) __stcg(result + i, sum);
    }
  }

  /// Once the whole lane is through, one thread posts the message and returns the credit.
  __device__ void finish(const StepRow& step) {
    __syncwarp();
    if (threads_ > warp_threads)
      asm volatile("barrier.sync %0, %1;" ::"r"(barrier_), "r"(threads_) : "memory");
    if (step.receives) ++in_.next;
    if (step.sends) ++out_.next;
    if (thread_ != 0) return;
    if (!low_latency_ && step.bytes > 0) fence(across_gpus_);
    if (!low_latency_ && step.sends) store_flag(out_.our_count, out_.next);
    if (step.receives) store_flag(in_.our_count, in_.next);
  }

  RankMemory memory_;
  End in_;
  End out_;
  Waiter waiter_;
  unsigned thread_;
  unsigned threads_;
  unsigned barrier_;
  bool low_latency_;
  bool across_gpus_;
};

__global__ void __launch_bounds__(block_threads, 1) pipeline(const PipelineCall call) {
  for (int batch = 0; batch < call.batches; ++batch) {
    if (batch > 0) __syncthreads();
    const LaneRow row =
        call.lanes[(blockIdx.x * call.batches + batch) * block_warps + threadIdx.x / warp_threads];
    if (row.steps == 0) continue;
    Lane lane(call, row);
    const StepRow* steps = call.steps + row.first_step;
    StepRow next = steps[0];
    for (std::uint32_t index = 1; index <= row.steps; ++index) {
      const StepRow step = next;
      if (index < row.steps) next = steps[index];  // It loads while this step runs.
      lane.run(step);
    }
  }
}

}  // namespace

int resident_pipeline_blocks() {
  return resident_blocks(pipeline, block_threads) > 0 ? selected_multiprocessors() : 0;
}

void run_pipeline(void* stream, int blocks, const PipelineCall& call) {
  pipeline<<<blocks, block_threads, 0, as_stream(stream)>>>(call);
  check_launch();
}

}  // namespace collsim::run::cuda

#pragma once

#include <cstddef>
#include <cstdint>

#include "validate/run/cuda/pipeline_rows.hpp"

// Each function queues a kernel on a stream of the selected GPU. Data is floats, in whole 16 B vectors.
namespace collsim::run::cuda {

/// What kernels tell the host, in pinned memory.
struct Alarms {
  unsigned wrong_data;
  unsigned timed_out;
};

/// How long any kernel waits for a flag before it gives up.
inline constexpr int spin_limit_seconds = 5;

/// The test values of a run of ranks, summed, from an address on.
struct Pattern {
  std::uint64_t address = 0;
  int first_rank = 0;
  int ranks = 1;
};

void fill(void* stream, void* data, std::size_t bytes, Pattern pattern);
void compare(void* stream, const void* data, std::size_t bytes, Pattern pattern, Alarms* alarms);

/// Keeps the stream busy, so that the host can queue work behind it.
void hold(void* stream, double microseconds);
void launch_nothing(void* stream);

inline constexpr std::size_t bounce_flag_bytes = 256;
/// Two blocks pass a count to and fro through `flags`, which must start as zeros.
void bounce_flag(void* stream, void* flags, int round_trips, Alarms* alarms);
/// Stores a + b, or with no `b` a copy of a, with the loop of the Simple pipeline on so many blocks.
void copy_or_add(void* stream, int blocks, void* to, const void* a, const void* b, std::size_t bytes);

enum class Exchange { element, tiled, cooperative, vectorized };
/// An all-to-all within one GPU: message [from][to] of the input becomes message [to][from] of the output.
void exchange(void* stream, Exchange way, void* output, const void* input, int ranks,
              std::size_t message_bytes);

inline constexpr int most_pipeline_ranks = 16;

struct RankMemory {
  const std::byte* input;
  std::byte* output;
  std::byte* mailbox;
};

struct PipelineCall {
  RankMemory memory[most_pipeline_ranks];  // NOLINT(*-avoid-c-arrays): kernels cannot call std::array
  const LaneRow* lanes;                    // by block, batch and warp
  const StepRow* steps;
  Alarms* alarms;
  int batches;
  std::uint32_t number;  // of calls since the mailboxes were zeroed
  bool across_gpus;
};

/// How many blocks of the pipeline kernel can run at once, each on an SM of its own.
int resident_pipeline_blocks();
void run_pipeline(void* stream, int blocks, const PipelineCall& call);

}  // namespace collsim::run::cuda

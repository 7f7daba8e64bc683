#pragma once

#include <cstdint>

// A schedule as the pipeline kernel reads it. Offsets are in bytes.
namespace collsim::run::cuda {

inline constexpr int warp_threads = 32;
/// NCCL's 640 threads, which the model's lanes divide among them.
inline constexpr int block_warps = 20;

/// One end of a connection. The receiver's mailbox holds the slots and the count of messages posted, and the
/// sender's the count of messages freed, so that each side polls its own memory.
struct PortRow {
  std::uint64_t slots;
  std::uint64_t posted;
  std::uint64_t freed;
  std::uint32_t slot_bytes;
  std::uint32_t window;    // its slots; 0 if the lane has no such end
  std::uint32_t messages;  // in one call
  std::uint32_t peer;
};

struct alignas(16) StepRow {
  std::uint64_t input_offset;
  std::uint64_t output_offset;
  std::uint32_t bytes;
  bool receives;
  bool reads_input;
  bool writes_output;
  bool sends;
};

/// What one warp does in one batch. The warps of a lane have equal rows, and an idle warp has no steps.
struct alignas(16) LaneRow {
  PortRow in;
  PortRow out;
  std::uint32_t first_step;
  std::uint32_t steps;
  std::uint8_t rank;
  std::uint8_t first_warp;
  std::uint8_t warps;
  std::uint8_t barrier;  // which of the block's 16; a lane of one warp needs none
  bool low_latency;
};

}  // namespace collsim::run::cuda

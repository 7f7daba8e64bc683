#pragma once

#include <vector>

#include "model/schedule/schedule.hpp"
#include "validate/run/cuda/kernels.hpp"

namespace collsim::run {

/// A schedule written out for the pipeline kernel. The blocks of a rank are adjacent.
struct StepTables {
  std::vector<cuda::LaneRow> lanes;  // by block, batch and warp
  std::vector<cuda::StepRow> steps;
  int batches = 1;
  std::vector<int> first_blocks;  // by rank, and last the count of all blocks
  std::vector<Bytes> mailboxes;   // their sizes, by rank
};

/// Throws std::invalid_argument for what the kernel cannot run. It can run Ring, Tree and P2P within a node,
/// in LL and Simple, on sums of floats that are cut at multiples of 16 B. A lane gets the whole warps of its
/// share in the model.
StepTables flatten(const Schedule& schedule);

/// A stretch of a rank's buffer, and what it should hold.
struct Stretch {
  Bytes offset;
  Bytes size;
  cuda::Pattern pattern;
};

/// What a rank's output holds after a call, if each rank's input held its own pattern at input_span().
std::vector<Stretch> expected_output(const Call& call, int ranks, int rank);

}  // namespace collsim::run

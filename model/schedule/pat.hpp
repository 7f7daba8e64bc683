#pragma once

#include <vector>

#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline schedule {

/// How parallel aggregated trees move one chunk of every rank's block.
struct PatRound {
  /// The exchange with the peers that are 2^level ranks away.
  struct Phase {
    int level;
    int blocks;
    int messages;
  };

  int blocks_per_message;
  std::vector<Phase> phases;
  int steps = 1;
};

/// For a channel with this share of each block.
PatRound plan_pat_round(const Call& call, const Choice& choice, int ranks, Bytes share);

}  // namespace collsim::inline schedule

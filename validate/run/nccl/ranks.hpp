#pragma once

#include <functional>
#include <string>
#include <vector>

#include "validate/run/nccl/grid.hpp"
#include "validate/run/nccl/library.hpp"

namespace collsim::run {

/// What the ranks of a job do together outside NCCL. All make the same calls, and none returns before all
/// have.
struct Meeting {
  /// The text of the lowest rank that has one.
  std::function<std::string(const std::string&)> first_text;
  std::function<Time(Time)> mean;
  /// Whether they leave within microseconds of each other.
  bool punctual = false;
};

/// The first that is not empty, if any.
std::string first_of(const std::vector<std::string>& texts);

struct NcclRank {
  const NcclLibrary* library;
  int gpu;
  int rank;
  int ranks;
};

struct NcclTiming {
  std::vector<Time> samples;
  std::string fault;  // in any rank's output
};
using TimingSink = std::function<void(const NcclTiming&)>;

/// One rank's part in timing each call as nccl-tests times it, and then checking every output. On rank 0,
/// `report` gets the calls in order. It is for a Child, and frees nothing. If it throws, other ranks may be
/// stuck in a collective.
void time_nccl_calls(const NcclRank& rank, const std::vector<TimedCall>& calls, const Meeting& meeting,
                     const TimingSink& report);

}  // namespace collsim::run

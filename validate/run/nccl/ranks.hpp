#pragma once

#include <functional>
#include <vector>

#include "validate/run/nccl/library.hpp"

namespace collsim::run {

struct NcclRank {
  const NcclLibrary* library;
  int gpu;
};

struct NcclTiming {
  std::vector<Time> samples;
  bool right = true;
};

/// How many calls go back to back in one sample.
using Iterations = std::function<int(const Call&)>;

/// Runs each call on a thread for each rank, timed as nccl-tests times it, and then checks every output.
/// `report` gets the calls in order. Ranks cannot be called back from a collective, so if one fails `abandon`
/// gets the reason and must end the process.
void time_nccl_calls(const std::vector<NcclRank>& ranks, const std::vector<Call>& calls,
                     const Iterations& iterations, const std::function<void(const NcclTiming&)>& report,
                     const std::function<void(const std::string&)>& abandon);

}  // namespace collsim::run

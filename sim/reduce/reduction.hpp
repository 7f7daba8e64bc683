#pragma once

#include <optional>
#include <string>

#include "sim/reduce/exchange/exchange.hpp"
#include "sim/reduce/extrapolation.hpp"
#include "sim/reduce/pipeline/pipeline.hpp"

namespace collsim::inline reduce {

/// What is left out of the simulation of a call. The empty one leaves nothing out, and is --exact.
struct Reduction {
  /// Smaller jobs are simulated, and their times extended. Each has `rest` machines more than its length.
  struct SmallerJobs {
    Series lengths;
    int rest = 0;
  };

  bool fewer_communicators = false;
  bool link_sums = false;            // of an expert layer, in place of all that follows
  std::optional<Exchange> exchange;  // likewise
  std::optional<SmallerJobs> smaller_jobs;
  std::optional<int> period;  // so many machines stand for all, in each job whose size allows it
  bool merges_heads = false;  // see Folding::by_head
  /// The event engine runs only this sample, and a recurrence times the call.
  std::optional<PipelineSample> sample;
  /// The fewest rounds that are simulated, as a multiple of those that fill the pipeline.
  std::optional<int> pipeline_fills;
  bool fewer_iterations = false;  // the loop of calls ends once its pace is steady
  std::string obstacle;           // why the nodes do not stand for each other, if that costs time
};

/// A call on communicators that are simulated together, and the simulations that its reduction leaves.
struct ReducedCall {
  System system;
  Problem whole;  // of the first communicator
  Reduction reduction;
  bool own_choices = false;  // NCCL cuts the call in another way on some of the others
  std::int64_t ranks = 0;    // that it stands for, where a group's call has several of these

  Series lengths() const { return reduction.smaller_jobs ? reduction.smaller_jobs->lengths : Series(); }
  /// What is simulated for one of those lengths.
  Problem simulated(std::int64_t length) const;
  Series rounds(const Problem& problem) const;
};

/// What one simulation of a reduced call left out, in a few words: "fewer nodes, fewer chunks", or "none".
std::string describe(const ReducedCall& call, const Problem& simulated, bool fewer_rounds, bool fewer_calls);

}  // namespace collsim::inline reduce

#pragma once

// Rings, chains and trees of any size. The event engine runs a sample: a small job of alike machines on one
// switch. A recurrence over the stages of the pipeline is fitted to that, and then times the true job.

#include "sim/reduce/problem.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

struct PipelineSample {
  int machines;
  std::int64_t rounds;
};

bool suits_recurrence(const System& system, const Problem& whole);

/// What the event engine runs, one call of each. A tree comes in two heights, which tell what each level adds
/// from what the call takes only once.
std::vector<Problem> sample_problems(const System& system, const Problem& whole,
                                     const PipelineSample& sample);

Timing time_pipeline(const System& system, const Problem& whole, const PipelineSample& sample,
                     const SimulationOptions& options);

}  // namespace collsim::inline reduce

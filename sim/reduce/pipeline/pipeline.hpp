#pragma once

// Rings, chains and trees of any size. The event engine runs a sample: a small job of alike machines on one
// switch. A recurrence over the stages of the pipeline is fitted to that, and then times the true job.

#include "sim/reduce/predict.hpp"
#include "sim/reduce/problem.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

struct PipelineSample {
  int machines;
  std::int64_t rounds;
};

bool suits_recurrence(const System& system, const Problem& whole);

/// The calls of a chain follow each other down it, and ranks start a short tree's later calls at other times
/// than its first. Otherwise one call shows the pace of all.
int count_sample_calls(const System& system, const Problem& problem);

/// What the event engine runs. A tree comes in two heights, which tell what each level adds
/// from what the call takes only once.
std::vector<Problem> sample_problems(const System& system, const Problem& whole,
                                     const PipelineSample& sample);

/// Whether a fault or the fabric has a part in the call's time, and so the sample misses what slices meet
/// there.
bool is_strained(const System& system, const Problem& whole);

/// Runs the samples, which serve every draw of ECMP.
Predictor fit_pipeline(const System& system, const Problem& whole, const PipelineSample& sample,
                       const SimulationOptions& options);

}  // namespace collsim::inline reduce

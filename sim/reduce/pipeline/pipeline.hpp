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

/// The sample, with a cluster of its own. No fault, late rank or fabric touches it, so none of those can make
/// a call faster by changing the fit.
class SampleJob {
 public:
  SampleJob(const System& system, const Problem& whole, const PipelineSample& sample);
  SampleJob(const SampleJob&) = delete;
  SampleJob& operator=(const SampleJob&) = delete;

  const System& system() const { return system_; }
  const Problem& problem() const { return problem_; }

 private:
  Scenario scenario_;
  System system_;
  Problem problem_;
};

/// The problem that such a job has.
Problem sample_problem(const Problem& whole, const PipelineSample& sample, int iterations);

/// `simulated` is what the event engine made of the sample.
Timing carry_to_whole(const Participant& sample, const Timing& simulated, const Participant& whole,
                      const SimulationOptions& options);

}  // namespace collsim::inline reduce

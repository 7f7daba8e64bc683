#pragma once

#include <deque>

#include "validate/check/probes.hpp"
#include "validate/check/range.hpp"

namespace collsim::check {

/// What a diagnosis has of one run.
struct Testimony {
  /// All three must outlive it.
  Testimony(const Expectation& expected, CheckedRun& checked, const RunOptions& options)
      : expectation(expected),
        run(checked),
        probes(expected.healthy, checked, options),
        range(platform_of(expected.healthy.system())) {}

  bool is_slow() const { return run.verdict == Verdict::slow; }
  const Clues& clues() const { return expectation.clues; }

  const Expectation& expectation;
  CheckedRun& run;
  Probes probes;
  ExpectedRange range;
};

using Testimonies = std::deque<Testimony>;

}  // namespace collsim::check

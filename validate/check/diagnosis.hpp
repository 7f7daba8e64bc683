#pragma once

#include "sim/reduce/run.hpp"
#include "validate/check/expectation.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// Simulates the suspects for a slow run, and gives it its causes and the notes on them.
void diagnose(const Expectation& expectation, const RunOptions& options, CheckedRun& run);

struct Witness {
  const Expectation* expectation;
  CheckedRun* run;
};
inline void diagnose(std::span<const Witness> w, const RunOptions& options) {
  for (auto& x : w)
    if (x.run->verdict == Verdict::slow) diagnose(*x.expectation, options, *x.run);
}
}  // namespace collsim::check

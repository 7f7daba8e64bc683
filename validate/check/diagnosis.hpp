#pragma once

#include "sim/reduce/run.hpp"
#include "validate/check/expectation.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// Simulates the suspects for a slow run, and gives it its causes and the notes on them.
void diagnose(const Expectation& expectation, const RunOptions& options, CheckedRun& run);

}  // namespace collsim::check

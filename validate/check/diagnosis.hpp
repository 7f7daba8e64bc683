#pragma once

#include <span>

#include "sim/reduce/run.hpp"
#include "validate/check/expectation.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// A run that has its verdict.
struct Witness {
  const Expectation* expectation;
  CheckedRun* run;
};

/// Where other runs have shown the fault to be.
enum class FaultSite { anywhere, every_host, host, nic, fabric };

/// Fits the suspects to runs of one cluster that share their faults, and gives each slow run the same causes,
/// with its own evidence and notes. Normal runs count against a fault that would have slowed them. Runs with
/// other verdicts, with an unknown GPU or that are slow only in part are passed over.
void diagnose(std::span<const Witness> witnesses, FaultSite site, const RunOptions& options);

}  // namespace collsim::check

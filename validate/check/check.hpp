#pragma once

#include <vector>

#include "sim/run.hpp"
#include "validate/check/result.hpp"
#include "validate/measurement/nccl_tests.hpp"

namespace collsim {

struct CheckOptions : RunOptions {
  bool verdict_only = false;  // no search for causes
};

/// Judges each run that the model covers, and warns of the others. `scenario` may be empty, or lack a
/// machine.
std::vector<CheckedRun> check_runs(const std::vector<TestRun>& runs, const Value& scenario,
                                   const CheckOptions& options, Warnings& warnings);

}  // namespace collsim

#pragma once

#include <vector>

#include "sim/run.hpp"
#include "validate/check/result.hpp"
#include "validate/measurement/nccl_tests.hpp"

namespace collsim {

struct CheckOptions : RunOptions {
  bool verdict_only = false;  // no search for causes
};

/// Gives every run a verdict. `scenario` may be empty, or lack a machine.
std::vector<CheckedRun> check_runs(const std::vector<TestRun>& runs, const Value& scenario,
                                   const CheckOptions& options, Warnings& warnings);

}  // namespace collsim

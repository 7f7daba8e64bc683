#pragma once

#include <vector>

#include "sim/reduce/run.hpp"
#include "validate/check/result.hpp"
#include "validate/logs/nccl_tests.hpp"

namespace collsim::check {

struct CheckOptions : RunOptions {
  bool verdict_only = false;  // no search for causes
};

/// Gives every run a verdict. `scenario` may be empty, or lack a machine.
std::vector<CheckedRun> check_runs(const std::vector<logs::TestRun>& runs, const Value& scenario,
                                   const CheckOptions& options, Warnings& warnings);

}  // namespace collsim::check

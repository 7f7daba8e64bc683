#pragma once

#include <vector>

#include "sim/reduce/run.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

struct CheckOptions : RunOptions {
  bool verdict_only = false;  // no search for causes
};

/// Gives a verdict to every run in the output of nccl-tests. `paths` is one path or a list of them.
/// `scenario` may be null, or lack a machine.
std::vector<CheckedRun> check_logs(const Value& paths, const Value& scenario, const CheckOptions& options,
                                   Warnings& warnings);

}  // namespace collsim::check

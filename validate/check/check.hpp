#pragma once

#include "sim/reduce/run.hpp"
#include "validate/check/fleet/findings.hpp"
#include "validate/logs/nccl_tests.hpp"

namespace collsim::check {

struct CheckOptions : RunOptions {
  bool verdict_only = false;  // no search for causes
};

/// Gives a verdict to every run in the output of nccl-tests, or to the calls in a job's traces, and finds the
/// parts that are to blame. `paths` is one file or folder, or a list of them. `scenario` may be null, or lack
/// a machine.
Findings check_logs(const Value& paths, const Value& scenario, const CheckOptions& options,
                    Warnings& warnings);
/// The same for runs that have been read.
Findings check_runs(const std::vector<logs::TestRun>& runs, const Value& scenario,
                    const CheckOptions& options, Warnings& warnings);

}  // namespace collsim::check

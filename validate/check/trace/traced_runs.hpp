#pragma once

#include "validate/check/check.hpp"
#include "validate/check/trace/call_kinds.hpp"

namespace collsim::check {

/// Makes a run of each collective of each group that takes a notable part of the calls' time, as if
/// nccl-tests had timed its sizes. It has its verdict and causes, and a next test unless it is healthy. Tells
/// each kind its run.
void add_traced_runs(const TracedJob& job, std::vector<PredictedKind>& kinds, const CheckOptions& options,
                     Findings& findings);

}  // namespace collsim::check

#pragma once

#include <span>

#include "validate/check/range.hpp"
#include "validate/check/trace/gpu_use.hpp"
#include "validate/check/trace/trace_findings.hpp"
#include "validate/check/trace/traced_job.hpp"

namespace collsim::check {

/// A kind of call, with what its run needs of its prediction.
struct PredictedKind {
  CheckedKind checked;
  int group = 0;  // the workload's
  PlatformKind platform;
  CallResult result;
  std::string why_unknown;     // if it has no standing
  std::optional<int> slow_at;  // a rank of the communicator that its time is of, if the others are not slow
};

/// Sets each kind of call beside its range. A call's time is its least over the ranks, and a kind's is the
/// median of the calls that had least company.
std::vector<PredictedKind> check_kinds(const TracedJob& job, std::span<const GpuUse> use,
                                       const RunOptions& options, Warnings& warnings);

}  // namespace collsim::check

#pragma once

#include "model/base/value.hpp"
#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {

/// A scenario document with what it leaves out of the machine, the job's size and NCCL's release taken from
/// a recording. Each guess is added to `assumptions`.
Value with_recorded_job(Value document, const Recording& recording, std::vector<std::string>& assumptions);

}  // namespace collsim::inline scenario

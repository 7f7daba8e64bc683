#pragma once

#include <vector>

#include "sim/reduce/run.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

/// What the page draws of a system, as `SystemDetail` in page/data.d.ts describes it. Its size is bounded,
/// whatever that of the cluster.
Json system_to_json(const System& system, const std::vector<CallResult>& results, const RunOptions& options);

}  // namespace collsim::report

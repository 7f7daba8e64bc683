#pragma once

#include <string>

#include "model/nccl/plan.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

/// Lines for a table's heading. Empty if there is neither a network plugin nor a tuner.
std::string describe_plugins(const Plan& plan);
/// Null if there is no network plugin.
Json plugin_to_json(const Plan& plan);

}  // namespace collsim::report

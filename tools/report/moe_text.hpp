#pragma once

#include <string>
#include <vector>

#include "sim/timing/call_result.hpp"
#include "tools/report/json.hpp"

namespace collsim::report {

// For the result of a dispatch or a combine.

/// What its size and bandwidths mean, and how they compare with what DeepEP's tests print.
std::vector<std::string> about_tokens(const CallResult& result);
/// A result's `moe`.
Json moe_to_json(const CallResult& result);

}  // namespace collsim::report

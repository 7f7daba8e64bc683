#pragma once

#include <string_view>
#include <vector>

#include "model/base/value.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline scenario {

/// What a document has under a key, or else a null that errors can still place.
Value section(const Value& document, std::string_view key);

/// Each size of each collective that a scenario or an operation asks for, in that order.
std::vector<Call> read_calls(const Value& document, int ranks, Warnings& warnings);

}  // namespace collsim::inline scenario

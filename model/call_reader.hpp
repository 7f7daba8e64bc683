#pragma once

#include <string_view>
#include <vector>

#include "model/collective.hpp"
#include "model/input/value.hpp"

namespace collsim {

/// What a document has under a key, or else a null that errors can still place.
Value section(const Value& document, std::string_view key);

/// Each size of each collective that a scenario or an operation asks for, in that order.
std::vector<Call> read_calls(const Value& document, int ranks, Warnings& warnings);

}  // namespace collsim

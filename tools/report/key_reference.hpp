#pragma once

#include <string>
#include <string_view>

#include "model/base/key.hpp"

namespace collsim::report {

/// For a terminal: the keys of a scenario whose dotted names start with `prefix`, and those below them.
std::string list_keys(std::string_view prefix);
/// docs/reference.md.
std::string reference_page();
/// A JSON Schema (draft 7) that stands alone. Rules between keys are left to the readers.
std::string json_schema(std::string_view title, const KeyType& keys);

}  // namespace collsim::report

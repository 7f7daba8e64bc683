#pragma once

#include <string>

#include "validate/logs/case.hpp"

namespace collsim::logs {

/// The file that `sim validate -o` writes.
std::string to_json_text(const Measurements& measurements);

/// Reads that file, or what `sim validate --format json` prints.
Measurements read_measurements(const Value& document);

}  // namespace collsim::logs

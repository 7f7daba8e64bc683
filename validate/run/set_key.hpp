#pragma once

#include <fmt/core.h>

#include "model/base/value.hpp"

namespace collsim::run {

/// Sets a dotted key in the scenario that describes a measurement.
void set_key(Value& document, const std::string& key, const auto& value) {
  document.set(key, {Value::Kind::scalar, {"validate", 0, key}, fmt::format("{}", value)});
}

}  // namespace collsim::run

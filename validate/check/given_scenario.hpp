#pragma once

#include <string_view>

#include "model/base/value.hpp"

namespace collsim::check {

/// The value at a dotted path; null if there is none.
const Value* find_key(const Value& document, std::string_view path);

/// Whether the user's scenario says what the machine is, and not only something about it.
bool names_a_machine(const Value& scenario);

/// Warns of each setting that the log overrules. A file may describe a whole cluster and many tests, so of
/// the job's shape only flags count.
void warn_of_overruled(const Value& given, const Value& used, Warnings& warnings);

}  // namespace collsim::check

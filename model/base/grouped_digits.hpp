#pragma once

#include <string_view>

#include "model/base/value.hpp"

namespace collsim::inline base {

/// Whether the texts on the two sides of a comma have the shape of one number, as "1" and "024KiB" do.
bool could_be_thousands(std::string_view before, std::string_view after);

/// Throws InputError if a comma in a list of sizes or counts may be meant to separate thousands, as in
/// "1,048,576" or "8,192" but not in "64,128,256". A space after the comma makes it a list.
void reject_grouped_digits(std::string_view list, const Location& where);
void reject_grouped_digits(const Value& list);

}  // namespace collsim::inline base

#pragma once

#include "model/base/fields.hpp"

namespace collsim::inline hardware {

/// "30m" or "100km".
KeyType cable_length();
/// The time that light takes along a fibre of such a length. If `or_time`, that may be stated in its place.
Time read_cable_length(const Value& length, bool or_time = false);
/// From a map's `length` or `latency`, if it has either.
std::optional<Time> read_link_latency(const Value& map);

}  // namespace collsim::inline hardware

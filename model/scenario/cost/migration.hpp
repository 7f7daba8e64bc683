#pragma once

#include "model/base/value.hpp"

namespace collsim::inline scenario {

/// A stored profile of any format, without the retired costs in its `costs` and `fit.skip`. Warns of each,
/// and of a fit that was made while they counted. Throws InputError for a newer format.
Value migrated(Value profile, Warnings& warnings);

}  // namespace collsim::inline scenario

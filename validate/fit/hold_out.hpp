#pragma once

#include "validate/fit/dataset.hpp"

namespace collsim {

/// What the trial fit does with a point.
enum class Role { fitted, held_out_size, held_out_setting };

/// Holds out about `share` of the points: half of that as whole series, where at least three have the same
/// name, and the rest as single sizes. The choice depends on the order of the points and on nothing measured.
std::vector<Role> choose_roles(const Dataset& dataset, double share);

}  // namespace collsim

#pragma once

#include "validate/calibrate/dataset.hpp"

namespace collsim::calibrate {

/// What the trial fits do with a point.
enum class Role { fitted, held_out_size, held_out_setting, held_out_group };
inline constexpr std::array<std::string_view, 4> role_names{"none", "size", "setting", "file"};

struct HoldOut {
  Role role = Role::fitted;
  int trial = 0;  // the one that leaves the point out
};

/// How many trial fits, each leaving out `share` of the points, it takes to leave out all.
int trials_to_cover(double share);

/// Deals the points to those trials. Where at least three settings have the same name, every other one goes
/// whole; the rest go as single sizes. The choice depends on the order of the points and on nothing measured.
std::vector<HoldOut> deal_points(const Dataset& dataset, double share);

}  // namespace collsim::calibrate

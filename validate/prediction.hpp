#pragma once

#include <optional>
#include <vector>

#include "validate/measurement/case.hpp"

namespace collsim {

/// Throws InputError unless the path names a usable cost profile, so that a long run does not end in that.
void check_calibration(const Value& path);

/// The predicted time of each case that has a scenario. `calibration` is a profile's path, or null.
std::vector<std::optional<Time>> predict_cases(const std::vector<MeasuredCase>& cases,
                                               const Value& calibration, int jobs, Warnings& warnings);

}  // namespace collsim

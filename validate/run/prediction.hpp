#pragma once

#include <optional>
#include <vector>

#include "validate/logs/case.hpp"

namespace collsim::run {

/// Throws InputError unless the path names a usable cost profile, so that a long run does not end in that.
void check_calibration(const Value& path);

/// The predicted time of each case that has a scenario. `calibration` is a profile's path, or null.
std::vector<std::optional<Time>> predict_cases(const std::vector<logs::MeasuredCase>& cases,
                                               const Value& calibration, int jobs, Warnings& warnings);

}  // namespace collsim::run

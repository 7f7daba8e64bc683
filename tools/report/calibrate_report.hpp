#pragma once

#include "tools/report/report.hpp"
#include "validate/fit/calibrate.hpp"

namespace collsim {

Report report_calibration(const Dataset& dataset, const Calibration& calibration);

/// Warns of what a user could miss in the report: a poor fit, and costs that no healthy machine has.
void add_fit_caveats(const Dataset& dataset, const Calibration& calibration, Warnings& warnings);

}  // namespace collsim

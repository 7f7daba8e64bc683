#pragma once

#include "tools/report/report.hpp"
#include "validate/calibrate/calibrate.hpp"

namespace collsim::report {

Report report_calibration(const calibrate::Dataset& dataset, const calibrate::Calibration& calibration);

/// Warns of what a user could miss in the report: a poor fit, and costs that no healthy machine has.
void add_fit_caveats(const calibrate::Dataset& dataset, const calibrate::Calibration& calibration,
                     Warnings& warnings);

}  // namespace collsim::report

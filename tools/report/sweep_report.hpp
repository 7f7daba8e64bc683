#pragma once

#include "sim/study/sweep.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

/// All that the report needs of a point, as JSON on one line, to be kept in a file or sent to another
/// process.
std::string point_record(const PointResult& point);
std::optional<std::string> error_in(const std::string& record);

/// `baseline` is the system of the scenario as written, and `records` has one for each of the sweep's points.
/// Adds the points' warnings to `warnings`.
Report report_sweep(const System& baseline, const Sweep& sweep, const std::vector<std::string>& records,
                    Warnings& warnings);

}  // namespace collsim::report

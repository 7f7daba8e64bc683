#pragma once

#include "tools/report/report.hpp"
#include "validate/run/prediction.hpp"

namespace collsim::report {

Report report_validation(const logs::Measurements& measurements,
                         const std::vector<std::optional<Time>>& predictions);

/// Its name and settings, on one line.
std::string describe_case(const logs::MeasuredCase& measured);

}  // namespace collsim::report

#pragma once

#include "tools/report/report.hpp"
#include "validate/prediction.hpp"

namespace collsim {

Report report_validation(const Measurements& measurements,
                         const std::vector<std::optional<Time>>& predictions);

/// Its name and settings, on one line.
std::string describe_case(const MeasuredCase& measured);

}  // namespace collsim

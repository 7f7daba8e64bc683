#pragma once

#include <vector>

#include "tools/report/report.hpp"
#include "validate/check/result.hpp"

namespace collsim::report {

Report report_check(const std::vector<check::CheckedRun>& runs);

}  // namespace collsim::report

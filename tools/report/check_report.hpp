#pragma once

#include <vector>

#include "tools/report/report.hpp"
#include "validate/check/result.hpp"

namespace collsim {

Report report_check(const std::vector<CheckedRun>& runs);

}  // namespace collsim

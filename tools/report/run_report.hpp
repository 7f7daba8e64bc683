#pragma once

#include "sim/run.hpp"
#include "tools/report/report.hpp"

namespace collsim {

Report report_run(const System& system, const std::vector<CallResult>& results);

}  // namespace collsim

#pragma once

#include "sim/reduce/run.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

Report report_run(const System& system, const std::vector<CallResult>& results);

}  // namespace collsim::report

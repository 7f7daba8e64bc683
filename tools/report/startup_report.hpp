#pragma once

#include "sim/timing/startup.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

Report report_startup(const System& system, const StartupTimes& times);
Json startup_to_json(const StartupTimes& times);

}  // namespace collsim::report

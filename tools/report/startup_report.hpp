#pragma once

#include <string>
#include <vector>

#include "sim/timing/startup.hpp"
#include "tools/report/report.hpp"
#include "tools/report/table.hpp"

namespace collsim::report {

Report report_startup(const System& system, const StartupTimes& times);
Json startup_to_json(const StartupTimes& times);
/// From the result of `startup_to_json`.
std::vector<Figure> startup_figures(const Json& startup);

}  // namespace collsim::report

#pragma once

#include "model/topology/inspection.hpp"
#include "tools/report/report.hpp"

namespace collsim {

Report report_topology(const Inspection& inspection);
/// Lines that each start with `prefix`; none if nothing is assumed.
std::string list_assumptions(const Inspection& inspection, std::string_view prefix);
Report report_presets();

}  // namespace collsim

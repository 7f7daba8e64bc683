#pragma once

#include <string>

#include "tools/report/launch.hpp"
#include "tools/report/report.hpp"
#include "validate/check/fleet/findings.hpp"

namespace collsim::report {

/// "816 runs: 0 normal, 770 slow, 0 fast, 46 failed, 0 unknown".
std::string count_verdicts(const check::Findings& findings);
/// What the runs say together, on one screen unless all of it is asked for.
std::string fleet_text(const check::Findings& findings, Launcher launcher, bool all);
/// The same, as keys of the JSON document.
Json fleet_json(const check::Findings& findings, Launcher launcher);

}  // namespace collsim::report

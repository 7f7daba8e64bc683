#pragma once

#include "sim/run.hpp"
#include "tools/report/report.hpp"

namespace collsim {

Report report_run(const System& system, const std::vector<CallResult>& results);

/// The `results` of any document.
Json results_to_json(const std::vector<CallResult>& results, int ranks);
Json culprit_to_json(const Culprit& culprit);
Json stats_to_json(const Stats& stats);
/// Lines that start with '#' and say what machine, job and release a result is for.
std::string describe_system(const System& system);

}  // namespace collsim

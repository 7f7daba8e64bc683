#pragma once

#include <vector>

#include "sim/step/step.hpp"
#include "tools/report/report.hpp"
#include "tools/report/table.hpp"

namespace collsim::report {

Report report_step(const System& system, const StepTimes& step);
/// Without the timeline.
Json step_to_json(const StepTimes& step);
/// From the result of `step_to_json`.
std::vector<Figure> step_figures(const Json& step);

}  // namespace collsim::report

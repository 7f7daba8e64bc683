#pragma once

#include "sim/step/step.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

Report report_step(const System& system, const StepTimes& step);
/// Without the timeline.
Json step_to_json(const StepTimes& step);

}  // namespace collsim::report

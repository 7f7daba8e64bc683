#pragma once

#include "sim/step/step.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

Report report_step(const System& system, const TrainingStepTimes& step);
/// Without the timeline.
Json step_to_json(const TrainingStepTimes& step);

}  // namespace collsim::report

#pragma once

#include "sim/study/explain/explain.hpp"

namespace collsim::inline study {

/// The changes are those that would speed up the step's heaviest calls, and each is judged by the whole step.
StepExplanation explain_step(const Experiment& experiment, const ExplainOptions& options, Warnings& warnings);

}  // namespace collsim::inline study

#pragma once

#include "validate/check/healthy_runs.hpp"

namespace collsim::check {

/// Sets one run beside its prediction, if it has one. It seeks no cause.
CheckedRun check_run(const logs::TestRun& test, const HealthyRun* healthy);

/// Adds what the log shows of suspects that are not among the run's causes.
void note_clues(const Expectation& expectation, CheckedRun& run);

}  // namespace collsim::check

#pragma once

#include "sim/experiment/experiment.hpp"

namespace collsim::inline experiment {

/// Gives each result that the scenario's faults have slowed its culprit, by running it again without them.
/// Warns of each fault that the traffic of no call meets. For a workload, one result has the time of its
/// step.
void find_culprits(const Experiment& experiment, std::vector<CallResult>& results, const RunOptions& options,
                   Warnings& warnings);

/// Only those warnings, for results that need not have their culprits.
void warn_of_idle_faults(const Experiment& experiment, const std::vector<CallResult>& results,
                         Warnings& warnings);

}  // namespace collsim::inline experiment

#pragma once

#include "sim/experiment/experiment.hpp"

namespace collsim::inline experiment {

/// Gives each result that the scenario's faults have slowed its culprit, by running it again without them.
/// Warns of each fault that the traffic of no call meets.
void find_culprits(const Experiment& experiment, std::vector<CallResult>& results, const RunOptions& options,
                   Warnings& warnings);

/// Only those warnings, for results that need not have their culprits.
void warn_of_idle_faults(const Experiment& experiment, const std::vector<CallResult>& results,
                         Warnings& warnings);

/// As `find_culprits`, for the scenario's workload, whose step takes so long.
std::optional<Culprit> find_culprit_of_step(const Experiment& experiment, Time step,
                                            const RunOptions& options, Warnings& warnings);

}  // namespace collsim::inline experiment

#pragma once

#include <span>

#include "sim/step/step.hpp"

namespace collsim::inline experiment {

/// Gives a timed result its range. A profile narrows it only if the result has its bottleneck.
void add_range(const System& system, CallResult& result);
void add_ranges(const System& system, std::span<CallResult> results);

/// Of a timed step whose collectives have theirs.
TimeRange range_of_step(const TrainingStepTimes& step);
TimeRange range_of_startup(Time time);

}  // namespace collsim::inline experiment

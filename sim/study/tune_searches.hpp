// The two searches of `sim tune`, and what they share.

#pragma once

#include "sim/study/tune.hpp"

namespace collsim::inline study {

// Each completes a tuning that has its experiment, its limits and the baseline's environment. `as_written` is
// planned with that environment.
void tune_calls(Tuning& tuning, const Experiment& as_written, const TuneOptions& options, Warnings& warnings);
void tune_step(Tuning& tuning, const Experiment& as_written, const TuneOptions& options, Warnings& warnings);

/// At each of the scenario's sizes.
Setting predict_all(const Scenario& scenario, const Environment& environment, const RunOptions& options);
/// For the setting that came nearest, where none has a score.
[[noreturn]] void refuse_limits(const Appraisal& nearest, const TuneLimits& limits);
/// Says why the scenario's own setting was no candidate, since the proposal may then be slower.
void note_exclusion(const Appraisal& written, const TuneLimits& limits, std::vector<std::string>& notes);
void list_searched(const SearchSpace& space, std::vector<std::string>& searched);
/// Plans the best setting, and passes on the warnings that it adds.
Experiment plan_best(const Tuning& tuning, const Experiment& as_written, Warnings& warnings);

}  // namespace collsim::inline study

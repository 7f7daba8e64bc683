#include "sim/study/tune_searches.hpp"

#include <fmt/core.h>

namespace collsim::inline study {

Setting predict_all(const Scenario& scenario, const Environment& environment, const RunOptions& options) {
  const Experiment trial(scenario, environment);
  return {environment, run_calls(trial.system(), scenario.calls, options),
          busy_threads(trial.plan(), scenario.cluster, scenario.calls, options.stop())};
}

void refuse_limits(const Appraisal& nearest, const TuneLimits& limits) {
  if (nearest.objection) throw InputError("no setting can be proposed: " + *nearest.objection);
  if (nearest.footprint.channels > limits.channels) {
    throw InputError({"--max-channels"},
                     fmt::format("no setting keeps to {}; the leanest found uses {} channels",
                                 limits.channels, nearest.footprint.channels));
  }
  throw InputError({"--max-cores"},
                   fmt::format("no setting keeps to {}; the leanest found has {} busy threads on a node",
                               limits.cores.value(), nearest.footprint.cores));
}

void note_exclusion(const Appraisal& written, const TuneLimits& limits, std::vector<std::string>& notes) {
  const Footprint& footprint = written.footprint;
  if (footprint.channels > limits.channels) {
    notes.push_back(fmt::format("The baseline uses {} channels, past the limit of {}.", footprint.channels,
                                limits.channels));
  }
  if (limits.cores && footprint.cores > *limits.cores) {
    notes.push_back(fmt::format("The baseline has {} busy threads on a node, past the limit of {}.",
                                footprint.cores, *limits.cores));
  }
  if (written.has_many_threads_per_channel)
    notes.emplace_back(
        "The baseline has so many threads on a channel that it may be far slower than predicted.");
  if (written.objection) notes.push_back(fmt::format("The baseline cannot be kept: {}.", *written.objection));
}

void list_searched(const SearchSpace& space, std::vector<std::string>& searched) {
  for (const Knob& knob : space.knobs()) {
    for (const std::string& variable : knob.variables) {
      if (std::ranges::count(searched, variable) == 0) searched.push_back(variable);
    }
  }
}

Experiment plan_best(const Tuning& tuning, const Experiment& as_written, Warnings& warnings) {
  Experiment best(tuning.experiment.scenario(), tuning.best.environment);
  for (const std::string& warning : best.warnings().messages()) {
    if (std::ranges::count(as_written.warnings().messages(), warning) == 0) warnings.add(warning);
  }
  return best;
}

}  // namespace collsim::inline study

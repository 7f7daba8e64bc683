#include "sim/study/tune.hpp"

#include <fmt/core.h>

#include "sim/caveats.hpp"
#include "sim/study/descent.hpp"

namespace collsim {
namespace {

/// Some crowding pays, as few threads are busy at once. Past this, measured rates no longer rise.
constexpr int most_threads_a_core = 2;

Setting predict_all(const Scenario& scenario, const Environment& environment, const RunOptions& options) {
  const Trial trial(scenario, environment);
  return {environment, run_calls(trial.system(), scenario.calls, options),
          busy_threads(trial.plan(), scenario.cluster, scenario.calls)};
}

[[noreturn]] void refuse(const Appraisal& nearest, const TuneLimits& limits) {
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

/// Says why the scenario's own setting was no candidate, since the proposal may then be slower.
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
  if (written.crowded)
    notes.emplace_back(
        "The baseline has so many threads on a channel that it may be far slower than predicted.");
  if (written.objection) notes.push_back(fmt::format("The baseline cannot be kept: {}.", *written.objection));
}

/// Predicts each finalist at every size, and keeps the cheapest of the best.
Setting confirm(const Scenario& scenario, std::vector<Appraisal> finalists, const Setting& baseline,
                const RunOptions& options) {
  std::vector<Setting> settings;
  for (Appraisal& appraisal : finalists) {
    settings.push_back(appraisal.environment == baseline.environment
                           ? baseline
                           : predict_all(scenario, appraisal.environment, options));
    Judge::rescore(appraisal, settings.back().results);
  }
  return settings[cheapest_of_the_best(finalists).value()];
}

}  // namespace

Tuning tune(const Scenario& scenario, const Environment& written, const TuneOptions& options,
            Warnings& warnings) {
  const Trial as_written(scenario, written);
  if (options.tuner_table) check_tuner_applies(scenario, warnings);
  if (options.max_cores && !as_written.plan().sockets())
    warnings.add({"--max-cores"}, "has no effect: without sockets, no setting changes the number of threads");
  TuneLimits limits{options.max_cores.value_or(most_threads_a_core * cores_of_node(scenario.cluster))};
  limits.channels = options.max_channels.value_or(limits.channels);

  Tuning tuning{predict_all(scenario, written, options)};
  const SearchSpace space(scenario, written, limits.channels, options.tuner_table);
  Judge judge(scenario, space, limits, options);
  Shortlist shortlist = descend(space, judge, {space.defaults(), space.nearest(as_written.plan())});
  const Appraisal own = judge.judge({written}).front();
  if (!shortlist.finalists.front().score) refuse(shortlist.finalists.front(), limits);
  if (own.score) shortlist.finalists.insert(shortlist.finalists.begin(), own);
  tuning.best = confirm(scenario, shortlist.finalists, tuning.baseline, options);
  tuning.defaults_are_best = SearchSpace::changes(tuning.best.environment) == 0;
  tuning.limits = limits;
  tuning.tried = shortlist.tried;
  for (const Knob& knob : space.knobs()) {
    for (const std::string& variable : knob.variables) {
      if (std::ranges::count(tuning.searched, variable) == 0) tuning.searched.push_back(variable);
    }
  }
  tuning.notes = space.notes(tuning.best.environment);
  if (tuning.best.environment != written) note_exclusion(own, limits, tuning.notes);

  const Trial best(scenario, tuning.best.environment);
  for (const std::string& warning : best.warnings().messages()) {
    if (std::ranges::count(as_written.warnings().messages(), warning) == 0) warnings.add(warning);
  }
  add_caveats(best.system(), tuning.best.results, warnings);
  if (options.tuner_table) {
    tuning.table = make_tuner_table(scenario, tuning.best.environment, tuning.best.results, options);
    add_caveats(best.system(), tuning.table->results, warnings);
  }
  return tuning;
}

Forecast forecast_tuning(const System& system, bool tuner_table) {
  constexpr double settings_tried = 25;  // that differ in how they run a call
  constexpr double finalists = 3;        // with the baseline
  constexpr double ways_in_a_table = 10;
  const std::vector<Call>& calls = system.scenario().calls;
  Forecast forecast = forecast_calls(system, representative_calls(calls), false).times(settings_tried);
  return forecast +=
         forecast_calls(system, calls, false).times(finalists + (tuner_table ? ways_in_a_table : 0));
}

}  // namespace collsim

#include "sim/study/explain/explain_step.hpp"

#include "sim/reduce/record_call.hpp"
#include "sim/reduce/screening.hpp"
#include "sim/step/planned_calls.hpp"
#include "sim/step/replay.hpp"
#include "sim/study/explain/changes.hpp"
#include "sim/study/explain/rivals.hpp"
#include "sim/study/step_judge.hpp"

namespace collsim::inline study {
namespace {

Time time_without_communication(const System& system, const RunOptions& options) {
  Warnings given_before;
  const PlannedCalls planned(system.scenario(), options, given_before);
  const std::vector<Timing> instant(planned.calls().size());
  CostProfile costs = system.costs();
  costs.overlap.sms_per_channel = 0;  // Kernels that wait would hold them.
  return step_time(*system.scenario().workload, replay(system.with_costs(costs), planned.calls(), instant,
                                                       {planned.calls(), instant, nullptr, false}, nullptr));
}

/// What might speed up the shape's heaviest call.
std::vector<Remedy> propose_for(const CommunicatorShape& shape, const StepExplanation& of,
                                const RunOptions& options) {
  Warnings given_before;
  Explanation found{Experiment(of.experiment.document(), shape.scenario, given_before)};
  const System& system = found.experiment.system();
  found.sizes = {{found.experiment.predict_call(shape.heaviest, options)}};
  run_rivals(found.experiment, found.sizes, 0, /*all_sizes=*/false, options);
  found.call = found.sizes.front();
  found.call.pick.culprit = of.step.culprit;
  found.routes = find_routes(system, found.call.pick.choice.algorithm);
  found.record = record_call(system, found.call.pick, {.slices = 0}, options);
  return propose_changes(found, shape.space);
}

/// Leaves the change without a timing if the scenario cannot take it, or if `sim tune` would not propose it.
void screen_change(Remedy& change, const Experiment& experiment, const StepJudge& judge,
                   const std::optional<std::string>& old_hazard, const RunOptions& options) {
  try {
    const Experiment trial = experiment.with(change.set);
    if (change.kind == Remedy::Kind::setting) {
      const std::optional<std::string> hazard = judge.examine(trial.variables()).objection;
      if (hazard && hazard != old_hazard) return;
    }
    change.result.timing = Timing{time_of_step(trial.system(), for_screening(trial.system(), options))};
  } catch (const CannotRun&) {
    change.result.timing.reset();
  }
}

void predict_change(Remedy& change, const Experiment& experiment, const SimulationOptions& options) {
  const Experiment trial = experiment.with(change.set);
  Warnings warnings = trial.warnings();
  const TrainingStepTimes step = trial.predict_step({options}, warnings);
  change.result = {.timing = Timing{step.time}, .range = step.range};
  change.caveats = warnings.messages();
}

void try_changes(StepExplanation& found, const RunOptions& options, const Warnings& known) {
  const Experiment& experiment = found.experiment;
  const Environment written = experiment.variables();
  const StepJudge judge(experiment.scenario(), found.step, written, {}, options);
  std::vector<Remedy> tried;
  for (const CommunicatorShape& shape : judge.leading_shapes()) {
    for (Remedy& change : propose_for(shape, found, options)) {
      if (std::ranges::count(tried, change.set, &Remedy::set) == 0) tried.push_back(std::move(change));
    }
  }
  const std::optional<std::string> old_hazard = judge.examine(written).objection;
  share_work(tried.size(), options,
             [&](std::size_t i) { screen_change(tried[i], experiment, judge, old_hazard, options); });
  found.not_tried = topics_not_tried(tried);

  // Rough times are held against a rough time, so that their errors cancel.
  const Time roughly = time_of_step(experiment.system(), for_screening(experiment.system(), options));
  std::vector<Remedy> best = best_of_each_topic(with_gains(std::move(tried), roughly, known));
  share_work(best.size(), options, [&](std::size_t i) { predict_change(best[i], experiment, options); });
  found.changes = best_of_each_topic(with_gains(std::move(best), found.step.time, known));
}

}  // namespace

StepExplanation explain_step(const Experiment& experiment, const ExplainOptions& options,
                             Warnings& warnings) {
  if (!options.size.is_null())
    options.size.fail(
        "does not apply to a workload; to explain one of its calls, give its `collective` and `sizes` in "
        "place of the workload");
  RunOptions unannounced = options;
  unannounced.announce = nullptr;
  constexpr double steps_predicted = 12;  // for the changes that are tried
  if (options.announce)
    options.announce(experiment.forecast(options.exact).times(steps_predicted), "operations");
  StepExplanation found{experiment, experiment.predict(unannounced, warnings).step.value(),
                        time_without_communication(experiment.system(), options)};
  try_changes(found, unannounced, warnings);
  return found;
}

}  // namespace collsim::inline study

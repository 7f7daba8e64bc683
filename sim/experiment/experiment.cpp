#include "sim/experiment/experiment.hpp"

#include "model/nccl/settings_file.hpp"
#include "sim/experiment/caveats.hpp"
#include "sim/experiment/culprit.hpp"
#include "sim/experiment/range/time_range.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/reduce/pipeline/fit_memo.hpp"
#include "sim/reduce/record_call.hpp"

namespace collsim::inline experiment {
namespace {

/// A log still shows that a job ran with its values, but its plan is not one to compare a changed job with.
void forget_logged_plan(Settings& settings) {
  if (settings.file && settings.file->log)
    settings.file = std::make_shared<SettingsFile>(SettingsFile{settings.file->path, {}, DebugLog()});
}

void replace_variables(Settings& settings, const Environment& variables, Warnings& warnings) {
  Value nccl = map_of({{"version", to_string(settings.release.version)}});
  Value& env = nccl.put("env", {});
  for (const auto& [variable, text] : variables) {
    // A value that the user wrote keeps its place, so that a warning of it reads as it does for the scenario.
    const auto given = settings.given.find(variable);
    const bool written = given != settings.given.end() && given->second.as_text() == text;
    env.put(variable, written ? given->second : Value(Value::Kind::scalar, {.key = variable}, text));
  }
  Settings replaced = read_settings(nccl, warnings);
  replaced.tuner = std::move(settings.tuner);
  replaced.file = std::move(settings.file);
  settings = std::move(replaced);
}

/// The user's own input has been accepted, so whatever a reader refuses now is a change that this job cannot
/// take, and no mistake of theirs.
template <class Change>
Experiment what_if(const Value& document, Change change) {
  try {
    Warnings warnings;
    Scenario scenario = change(warnings);
    forget_logged_plan(scenario.nccl);
    return {document, std::move(scenario), warnings};
  } catch (const InputError& refusal) {
    throw CannotRun(refusal.what());
  }
}

}  // namespace

Experiment::Planned::Planned(Value written, Scenario read, Warnings& found)
    : document(std::move(written)),
      scenario(std::move(read)),
      system(scenario, fastest_on, found),
      warnings(found) {}

Experiment::Experiment(const Value& document, Warnings& warnings, Scope scope)
    : Experiment(document, read_scenario(document, warnings, scope), warnings) {}

Experiment::Experiment(Value document, Scenario scenario, Warnings& warnings)
    : planned_(std::make_shared<Planned>(std::move(document), std::move(scenario), warnings)) {}

Experiment Experiment::as_written(const Value& document, Warnings& warnings, Scope scope) {
  if (const Value* sweep = document.find("sweep"))
    warnings.add(sweep->where(), "only `sim sweep` runs these");
  if (const Value* prices = document.find("prices"))
    warnings.add(prices->where(), "only `sim topo` and `sim sweep` use these");
  Scenario scenario = read_scenario(document, warnings, scope);
  add_memory_caveat(scenario, warnings);
  return {document, std::move(scenario), warnings};
}

Experiment Experiment::with(const Edits& edits) const {
  if (document().is_null()) throw std::logic_error("this experiment has no document to edit");
  const Value changed = edited(document(), edits);
  return what_if(changed, [&](Warnings& found) { return read_scenario(changed, found, Scope::whole_job); });
}

Experiment::Experiment(Scenario scenario, const Environment& variables,
                       std::shared_ptr<const TunerRules> table)
    : Experiment(what_if({}, [&](Warnings& found) {
        replace_variables(scenario.nccl, variables, found);
        if (table) scenario.nccl.tuner = {.table = std::move(table)};
        return std::move(scenario);
      })) {}

Experiment Experiment::with_faults(const std::function<bool(const Fault&)>& keep) const {
  if (!scenario().faults) return *this;
  return what_if({}, [&](Warnings&) {
    Scenario mended = scenario();
    std::vector<Fault> kept = mended.faults->list;
    std::erase_if(kept, std::not_fn(keep));
    inflict(mended, std::move(kept));
    return mended;
  });
}

Environment Experiment::variables() const {
  Environment environment;
  for (const auto& [name, value] : scenario().nccl.given) environment[name] = value.as_text();
  return environment;
}

Call Experiment::call_at(const Value& size) const {
  if (size.is_null()) return largest_calls(scenario().calls).at(0);
  Warnings given_before;
  const Value sized = edited(document(), {{"sizes", size}});
  return largest_calls(read_scenario(sized, given_before, Scope::whole_job).calls).at(0);
}

Forecast Experiment::forecast(bool exact) const {
  const auto timing = [&](const System& job) { return forecast_scenario(job, exact); };
  return with_bottlenecks(timing(system()).with_spread()) += forecast_culprits(*this, timing);
}

Prediction Experiment::predict(const RunOptions& options, Warnings& warnings) const {
  if (options.announce && !options.plan_only)
    options.announce(forecast(options.exact), scenario().workload ? "operations" : "sizes");
  if (scenario().startup) return {.startup = predict_startup(options, warnings)};
  RunOptions with_spread = options;
  with_spread.spread = true;
  if (scenario().workload) {
    TrainingStepTimes step = predict_step(with_spread, warnings);
    std::vector<CallResult> whole_step{{.timing = Timing{step.time}}};
    find_culprits(*this, whole_step, options, warnings);
    step.culprit = whole_step.front().culprit;
    return {.step = std::move(step)};
  }
  FitMemo fits;
  const RunOptions sharing = with_memo(options, fits);
  CulpritSearch culprits(*this, scenario().calls.size(), sharing);
  const auto complete = [&](std::size_t index, CallResult& result) {
    find_bottleneck(system(), result, sharing);
    culprits.add_to(index, result);
    add_range(system(), result);
  };
  std::vector<CallResult> results =
      run_calls(system(), scenario().calls, with_memo(with_spread, fits), {complete, options.ready});
  culprits.warn(results, warnings);
  add_caveats(system(), results, warnings);
  return {std::move(results)};
}

CallResult Experiment::predict_call(const Call& call, const SimulationOptions& options) const {
  return run_call(system(), call, plan().choose(call, options.stop()), options);
}

TracedCall Experiment::trace(const Call& call, const RunOptions& options) const {
  if (options.announce) {
    const Forecast timing = forecast_calls(system(), {&call, 1}, options.exact);
    Forecast and_recording = timing.times(1 + 1.0 / timing.seeds);
    and_recording.longest = and_recording.total;  // One thread does it all.
    options.announce(and_recording, "");
  }
  CallResult result = predict_call(call, options);
  CallRecord record = record_call(system(), result, {}, options);
  return {std::move(result), std::move(record)};
}

TrainingStepTimes Experiment::predict_step(const RunOptions& options, Warnings& warnings) const {
  TrainingStepTimes step = run_step(system(), options, warnings);
  for (OperationTimes& operation : step.runs) {
    if (!operation.communicator) continue;
    const System alone = system().with_subsets({operation.communicator}, /*regular=*/true);
    add_range(alone, operation.alone.value());
    add_caveats(alone, {*operation.alone}, warnings);
  }
  if (step.timed) step.range = range_of_step(step);
  return step;
}

StartupTimes Experiment::predict_startup(const RunOptions& options, Warnings& warnings) const {
  if (options.plan_only) throw InputError({"--plan-only"}, "gives no times, so it cannot estimate start-up");
  const std::vector<CallResult> choices = run_calls(system(), scenario().calls, {{}, /*plan_only=*/true});
  return estimate_startup(system(), scenario().startup.value(), choices, options.exact, warnings);
}

std::vector<Call> largest_calls(const std::vector<Call>& calls) {
  std::vector<Call> largest;
  for (const Call& call : calls) {
    const auto known = std::ranges::find(largest, call.collective, &Call::collective);
    if (known == largest.end()) {
      largest.push_back(call);
    } else if (call.size > known->size) {
      *known = call;
    }
  }
  return largest;
}

}  // namespace collsim::inline experiment

#include "sim/study/tune.hpp"

#include <fmt/core.h>

#include <cctype>

#include "model/nccl/settings_file.hpp"
#include "model/scenario/distance.hpp"
#include "model/scenario/workload/workload.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/reduce/pipeline/fit_memo.hpp"
#include "sim/reduce/screening.hpp"
#include "sim/study/gain.hpp"
#include "sim/study/tune_searches.hpp"
#include "sim/study/usual_picks.hpp"

namespace collsim::inline study {
namespace {

/// More threads than cores pay, as few are busy at once. Past this, measured rates no longer rise.
constexpr int most_threads_a_core = 2;

bool is_variable_name(const std::string& name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

/// The scenario's variables, modelled or not. They go into a script or an nccl.conf, one to a line.
Environment written_environment(const Value& document, const Settings& settings) {
  Value env = settings.file ? settings.file->nccl.at("env") : Value();
  if (const Value* nccl = document.find("nccl"); nccl != nullptr && nccl->find("env") != nullptr)
    env.merge(nccl->at("env"));
  Environment environment;
  for (const Value& entry : env.entries()) {
    if (entry.is_null() || entry.as_text().empty()) continue;
    if (!is_variable_name(entry.key())) entry.fail("a variable's name has only letters, digits and '_'");
    if (std::ranges::any_of(entry.as_text(), [](unsigned char c) { return std::iscntrl(c) != 0; }))
      entry.expected("one line with no control characters");
    environment[entry.key()] = entry.as_text();
  }
  return environment;
}

/// With no searched variable but those that the vendor has every job export.
Environment default_environment(const Scenario& scenario, const Environment& stated) {
  const Environment bare = SearchSpace::unsearched(stated);
  return with_vendors_profile(bare, Experiment(scenario, bare).plan());
}

Forecast forecast_tuning(const System& system, const TuneOptions& options) {
  constexpr double settings_tried = 25;  // that differ in how they run a call
  constexpr double finalists = 3;        // with the baseline
  constexpr double bottlenecks = 2;      // of the baseline and the best
  constexpr double ways_in_a_table = 10;
  constexpr double runs_of_other_calls = 4;
  if (system.scenario().workload)
    return forecast_scenario(system, false).times(settings_tried * rough_work + finalists + bottlenecks);
  const std::vector<Call>& calls = system.scenario().calls;
  const Choice usual = system.plan().judged_by(nullptr).choose(calls.back());
  const double screening = has_rough_time(system, calls.back(), usual, options) ? rough_work : 1;
  Forecast forecast =
      forecast_calls(system, representative_calls(calls), false).times(settings_tried * screening);
  if (options.tuner_table) forecast += forecast_usual_picks(system);
  if (options.other_calls.value_or(usual_other_calls) >= OtherCalls::similar)
    forecast += forecast_other_calls(system).times(runs_of_other_calls * screening);
  return forecast += forecast_calls(system, calls, false)
                         .times(finalists + bottlenecks + (options.tuner_table ? ways_in_a_table : 0));
}

void check_for_deepep(const Experiment& experiment, Warnings& warnings) {
  const std::string fact = "NCCL's variables do not apply to moe_dispatch and moe_combine, which DeepEP runs";
  const std::string refusal =
      fact + ", so `sim tune` has nothing to set; `sim sweep` can vary moe.kernel and moe.sms";
  const Scenario& scenario = experiment.scenario();
  if (std::ranges::any_of(scenario.calls, is_moe, &Call::collective))
    experiment.document().at("collective").fail(refusal);
  if (!scenario.workload) return;
  const auto by_deepep = [](const WorkloadCall& made) { return is_moe(made.call.collective); };
  if (std::ranges::none_of(scenario.workload->calls, by_deepep)) return;
  if (std::ranges::all_of(scenario.workload->calls, by_deepep))
    experiment.document().at("workload").fail(refusal);
  warnings.add(fact + "; only the step's other calls are tuned");
}

void check_question(const Experiment& experiment, const TuneOptions& options) {
  const Value& document = experiment.document();
  if (!experiment.scenario().workload) {
    if (experiment.scenario().calls.front().strategy == Strategy::nccl) return;
    document.at("algorithm")
        .fail("`sim tune` finds settings for NCCL, which would not run this; `sim sweep` compares what-ifs");
  }
  if (experiment.scenario().startup)
    document.at("startup").fail("`sim tune` judges by the step, and not by start-up");
  if (options.other_calls)
    throw InputError({"--other-calls"}, "does not apply to a workload, which has all of the job's calls");
  if (options.tuner_table)
    throw InputError({"--tuner-table"},
                     "is made for the sizes of one communicator; give its `collective` and `sizes` in place "
                     "of the workload");
}

Tuning tune_as_placed(const Experiment& experiment, const TuneOptions& options, Warnings& warnings) {
  const Value& document = experiment.document();
  const Scenario& scenario = experiment.scenario();
  check_for_deepep(experiment, warnings);
  check_question(experiment, options);
  if (options.announce)
    options.announce(forecast_tuning(experiment.system(), options),
                     scenario.workload ? "operations" : "sizes and collectives");
  const Environment stated = written_environment(document, scenario.nccl);
  const Environment written = with_vendors_profile(stated, Experiment(scenario, stated).plan());
  const Experiment as_written(scenario, written);
  if (options.tuner_table) check_tuner_applies(scenario, warnings);
  if (options.max_cores && !as_written.plan().sockets())
    warnings.add({"--max-cores"}, "has no effect: without sockets, no setting changes the number of threads");
  TuneLimits limits{options.max_cores.value_or(most_threads_a_core * cores_of_node(scenario.cluster))};
  limits.channels = options.max_channels.value_or(limits.channels);

  Tuning tuning{.experiment = experiment, .baseline = {written}, .limits = limits};
  (scenario.workload ? tune_step : tune_calls)(tuning, as_written, options, warnings);
  tuning.defaults_are_best = tuning.best.environment == default_environment(scenario, stated);
  return tuning;
}

double gain_of(const Setting& setting, const Setting& baseline) {
  return setting.step ? ratio(baseline.step.value().time, setting.step->time)
                      : gain_over(baseline.results, setting.results).value().mean;
}

/// Over a distance, another order may pay only with other settings, so it has a search of its own.
std::optional<Reordered> try_reordering(const Tuning& tuning, TuneOptions options) {
  const std::optional<Edit> placement = ranks_in_fabric_order(tuning.experiment.scenario());
  if (!placement) return std::nullopt;
  const Experiment ordered = tuning.experiment.with({*placement});
  options.announce = nullptr;
  options.tuner_table = false;
  Warnings given_before;
  Setting best{tuning.best.environment};
  if (spans_distance(ordered.scenario())) {
    best = tune_as_placed(ordered, options, given_before).best;
  } else if (tuning.best.step) {
    best.step = Experiment(ordered.scenario(), best.environment).predict_step(options, given_before);
  } else {
    best = predict_all(ordered.scenario(), best.environment, options);
  }
  if (gain_of(best, tuning.best) <= least_gain) return std::nullopt;
  return Reordered{*placement, best.environment, gain_of(best, tuning.baseline)};
}

}  // namespace

Tuning tune(const Value& document, const TuneOptions& given, Warnings& warnings) {
  FitMemo fits;
  const TuneOptions options = with_memo(given, fits);
  const Scope scope = document.has("workload") ? Scope::whole_job : Scope::one_communicator;
  Tuning tuning = tune_as_placed(Experiment::as_written(document, warnings, scope), options, warnings);
  tuning.reordered = try_reordering(tuning, options);
  return tuning;
}

}  // namespace collsim::inline study

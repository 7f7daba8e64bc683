#include "sim/study/tune.hpp"

#include <fmt/core.h>

#include <cctype>

#include "model/nccl/settings_file.hpp"
#include "model/scenario/distance.hpp"
#include "model/scenario/workload/workload.hpp"
#include "sim/experiment/caveats.hpp"
#include "sim/experiment/culprit.hpp"
#include "sim/experiment/range/time_range.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/reduce/pipeline/fit_memo.hpp"
#include "sim/reduce/screening.hpp"
#include "sim/study/descent.hpp"
#include "sim/study/finals.hpp"
#include "sim/study/gain.hpp"
#include "sim/study/step_judge.hpp"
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

Setting predict_all(const Scenario& scenario, const Environment& environment, const RunOptions& options) {
  const Experiment trial(scenario, environment);
  return {environment, run_calls(trial.system(), scenario.calls, options),
          busy_threads(trial.plan(), scenario.cluster, scenario.calls, options.stop())};
}

/// With no searched variable but those that the vendor has every job export.
Environment default_environment(const Scenario& scenario, const Environment& stated) {
  const Environment bare = SearchSpace::unsearched(stated);
  return with_vendors_profile(bare, Experiment(scenario, bare).plan());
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
  if (written.has_many_threads_per_channel)
    notes.emplace_back(
        "The baseline has so many threads on a channel that it may be far slower than predicted.");
  if (written.objection) notes.push_back(fmt::format("The baseline cannot be kept: {}.", *written.objection));
}

/// The searches of one run, which share what they have simulated.
class SettingSearch {
 public:
  SettingSearch(const SearchSpace& space, Judge& judge, Finals& finals)
      : space_(space), judge_(judge), finals_(finals) {}

  Shortlist from(const Position& start, const Approval& approves) {
    const auto appraise = [&](const std::vector<Environment>& environments) {
      return judge_.judge(environments);
    };
    return descend(space_, appraise, {start, space_.defaults()}, approves);
  }

  /// The search looks at few sizes of the other calls. If its pick slows another size, that one joins the few
  /// and the search starts again. `entry` is what the bystanders compare with.
  Setting best_harmless(Bystanders& bystanders, OtherCalls others, const Position& entry) {
    const auto harmless = [&](const Environment& environment, Bystanders::Sizes sizes) {
      return !bystanders.find_harm({environment}, others, sizes);
    };
    const Approval approves = [&](const Environment& environment) {
      return harmless(environment, Bystanders::Sizes::few);
    };
    while (true) {
      Setting pick = finals_.decide(from(entry, approves).finalists);
      if (harmless(pick.environment, Bystanders::Sizes::all)) return pick;
    }
  }

 private:
  const SearchSpace& space_;
  Judge& judge_;
  Finals& finals_;
};

/// Turns from the fastest setting to one that spares the calls inside a node, and then more.
void spare_other_calls(Tuning& tuning, SettingSearch& search, Bystanders& bystanders, const Position& entry) {
  OtherCalls spared = OtherCalls::none;
  for (const OtherCalls others : {OtherCalls::in_node, OtherCalls::similar, OtherCalls::any}) {
    if (others > tuning.other_calls) return;
    const Setup faster{tuning.best.environment};
    if (bystanders.find_harm(faster, others, Bystanders::Sizes::all)) {
      const Setting safer = search.best_harmless(bystanders, others, entry);
      if (gain_over(safer.results, tuning.best.results).value().mean > least_gain) {
        tuning.held_back.insert(tuning.held_back.begin(),
                                {tuning.best, spared, bystanders.worst_harm(faster, others).value()});
      }
      tuning.best = safer;
    }
    spared = others;
  }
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

void list_searched(const SearchSpace& space, std::vector<std::string>& searched) {
  for (const Knob& knob : space.knobs()) {
    for (const std::string& variable : knob.variables) {
      if (std::ranges::count(searched, variable) == 0) searched.push_back(variable);
    }
  }
}

/// Plans the best setting, and passes on the warnings that it adds.
Experiment plan_best(const Tuning& tuning, const Experiment& as_written, Warnings& warnings) {
  Experiment best(tuning.experiment.scenario(), tuning.best.environment);
  for (const std::string& warning : best.warnings().messages()) {
    if (std::ranges::count(as_written.warnings().messages(), warning) == 0) warnings.add(warning);
  }
  return best;
}

bool always(const Environment& /*environment*/) { return true; }

void tune_calls(Tuning& tuning, const Experiment& as_written, const TuneOptions& options,
                Warnings& warnings) {
  const Scenario& scenario = tuning.experiment.scenario();
  const Environment written = tuning.baseline.environment;
  const TuneLimits& limits = tuning.limits;
  tuning.other_calls = options.other_calls.value_or(usual_other_calls);
  tuning.baseline = predict_all(scenario, written, options);
  const SearchSpace space(scenario, written, limits.channels, options.tuner_table);
  Judge judge(scenario, space, limits, options);
  Finals finals(tuning.experiment.system(), judge, tuning.baseline, options);
  SettingSearch search(space, judge, finals);
  const Shortlist fastest = search.from(space.as_written(), always);
  if (!fastest.finalists.front().score) refuse(fastest.finalists.front(), limits);
  tuning.best = finals.decide(fastest.finalists);

  // That is the baseline, unless it is unsafe or past the limits.
  const Environment nearest = space.environment(fastest.entry);
  Bystanders bystanders(scenario, {nearest}, options);
  spare_other_calls(tuning, search, bystanders, fastest.entry);
  if (tuning.other_calls == OtherCalls::similar && tuning.best.environment != nearest)
    tuning.unguarded = bystanders.worst_harm({tuning.best.environment}, OtherCalls::any);
  // A setting that is only simpler is not worth any loss.
  if (tuning.unguarded && nearest == written &&
      gain_over(tuning.baseline.results, tuning.best.results).value().mean <= least_gain) {
    tuning.best = tuning.baseline;
    tuning.unguarded.reset();
  }
  tuning.tried = judge.tried();
  list_searched(space, tuning.searched);
  tuning.notes = space.notes(tuning.best.environment);
  if (nearest != written) {
    note_exclusion(judge.judge({written}).front(), limits, tuning.notes);
    const auto harm =
        Bystanders(scenario, {written}, options).worst_harm({tuning.best.environment}, tuning.other_calls);
    if (harm) tuning.notes.push_back(fmt::format("Leaving the baseline {}.", harm->describe()));
  }

  const Experiment best = plan_best(tuning, as_written, warnings);
  find_bottlenecks(as_written.system(), tuning.baseline.results, options);
  if (tuning.best.environment == written) tuning.best.results = tuning.baseline.results;
  find_bottlenecks(best.system(), tuning.best.results, options);
  add_ranges(as_written.system(), tuning.baseline.results);
  add_ranges(best.system(), tuning.best.results);
  add_caveats(best.system(), tuning.best.results, warnings);
  warn_of_idle_faults(as_written, tuning.baseline.results, warnings, options);
  if (options.tuner_table) {
    tuning.table = make_tuner_table(scenario, tuning.best.environment, tuning.best.results, bystanders,
                                    tuning.other_calls, options);
    std::ranges::copy(tuning.table->notes, std::back_inserter(tuning.notes));
    find_bottlenecks(best.system(), tuning.table->results, options);
    add_ranges(best.system(), tuning.table->results);
    add_caveats(best.system(), tuning.table->results, warnings);
  }
}

/// NCCL's defaults differ between communicators, so each of those that matter has its own search. It starts
/// from the best setting so far, and judges by the whole step.
void tune_step(Tuning& tuning, const Experiment& as_written, const TuneOptions& options, Warnings& warnings) {
  Setting& baseline = tuning.baseline;
  tuning.other_calls = OtherCalls::none;
  baseline.step = as_written.predict_step(options, warnings);
  if (const Time fixed = baseline.step->workload->time_not_simulated();
      fixed > baseline.step->mean.communication / 2) {
    throw InputError(
        "the trace tells too little of most of the step's calls to simulate them, so no setting can be "
        "judged; record with record_shapes=True, and give one rank of each of a pipeline's stages");
  }
  StepJudge judge(as_written.scenario(), *baseline.step, baseline.environment, tuning.limits, options);
  const Appraisal written = judge.examine(baseline.environment);
  baseline.busy_threads = written.footprint.cores;
  Appraisal best = written;
  for (const CommunicatorShape& shape : judge.leading_shapes()) {
    const SearchSpace space(shape.scenario, best.environment, tuning.limits.channels, /*by_table=*/false);
    const auto appraise = [&](const std::vector<Environment>& environments) {
      return judge.judge(environments, shape, space);
    };
    std::vector<Appraisal> finalists =
        descend(space, appraise, {space.as_written(), space.defaults()}, always).finalists;
    for (Appraisal& finalist : finalists) {
      if (finalist.score) judge.rescore(finalist);
    }
    best = finalists[cheapest_of_the_best(finalists).value_or(0)];
    list_searched(space, tuning.searched);
  }
  if (!best.can_score()) refuse(best, tuning.limits);
  tuning.tried = judge.tried();
  if (!judge.shapes().empty()) tuning.notes = judge.shapes().front().space.notes(best.environment);
  if (!written.can_score()) note_exclusion(written, tuning.limits, tuning.notes);
  tuning.best = {best.environment, {}, best.footprint.cores, baseline.step};
  if (best.environment != baseline.environment)
    tuning.best.step = plan_best(tuning, as_written, warnings).predict_step(options, warnings);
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

#include <fmt/core.h>

#include "sim/experiment/caveats.hpp"
#include "sim/experiment/culprit.hpp"
#include "sim/experiment/range/time_range.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/study/descent.hpp"
#include "sim/study/finals.hpp"
#include "sim/study/gain.hpp"
#include "sim/study/tune_searches.hpp"

namespace collsim::inline study {
namespace {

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

}  // namespace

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
  const Shortlist fastest = search.from(space.as_written(), approves_all);
  if (!fastest.finalists.front().score) refuse_limits(fastest.finalists.front(), limits);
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

}  // namespace collsim::inline study

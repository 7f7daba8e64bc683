#include "sim/study/explain/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/experiment/caveats.hpp"
#include "sim/experiment/range/time_range.hpp"
#include "sim/study/appraisal.hpp"
#include "sim/study/bystanders.hpp"

namespace collsim::inline study {
namespace {

using Kind = Remedy::Kind;

/// Leaves the change without a timing if the scenario cannot take it, or if `sim tune` would not propose it.
void simulate_change(Remedy& change, const Experiment& experiment, const Call& call, const SearchSpace& space,
                     const std::optional<std::string>& old_objection, const SimulationOptions& options) {
  try {
    const Experiment trial = experiment.with(change.set);
    if (change.kind == Kind::setting) {
      const std::optional<std::string> objection = space.objection(trial, trial.variables());
      if (objection && objection != old_objection) return;
    }
    // An expert layer's call holds its kernel, which the change may replace.
    const std::vector<Call>& calls = trial.scenario().calls;
    change.result = trial.predict_call(
        call.moe ? *std::ranges::find(calls, call.collective, &Call::collective) : call, options);
    add_range(trial.system(), change.result);
    Warnings warnings = trial.warnings();
    add_caveats(trial.system(), {change.result}, warnings);
    change.caveats = warnings.messages();
  } catch (const CannotRun&) {
    change.result.timing.reset();
  }
}

/// The smaller step of a topic comes first, and stays unless a later one is clearly better.
void keep_if_best(std::vector<Remedy>& best, Remedy change) {
  const auto rival = std::ranges::find(best, change.topic, &Remedy::topic);
  if (rival == best.end()) {
    best.push_back(std::move(change));
  } else if (change.gain > rival->gain * least_gain) {
    *rival = std::move(change);
  }
}

/// Takes out the settings that gain and that slow other calls, and returns the best of each topic.
std::vector<Remedy> hold_back(std::vector<Remedy>& changes, const Scenario& scenario,
                              const Environment& written, const RunOptions& options) {
  Bystanders bystanders(scenario, {written}, options);
  std::vector<Remedy> held;
  std::map<std::string, double> safe_gains;  // by topic
  for (Remedy& change : changes) {
    if (change.kind != Kind::setting || change.gain < least_gain) continue;
    if (change.gain <= safe_gains[change.topic] * least_gain) continue;  // It will not be shown.
    Environment environment = written;
    for (const auto& [key, value] : change.set) {
      const std::string variable(variable_of(key).value());
      environment.erase(variable);
      if (!value.as_text().empty()) environment[variable] = value.as_text();
    }
    // A return to NCCL's default is always offered, even if the forced value happens to suit some call.
    const bool only_unsets = change.set.size() == 1 && environment.size() < written.size();
    const auto harm = bystanders.find_harm({environment}, usual_other_calls, Bystanders::Sizes::all);
    if (harm && !only_unsets) {
      change.harm = harm->describe();
      keep_if_best(held, change);
    } else {
      safe_gains[change.topic] = change.gain;
      if (const auto loss =
              harm ? harm : bystanders.find_harm({environment}, OtherCalls::any, Bystanders::Sizes::few))
        change.caveats.push_back(
            fmt::format("it {}, so weigh it against the job's other calls", loss->describe()));
    }
  }
  std::erase_if(held,
                [&](const Remedy& change) { return change.gain <= safe_gains[change.topic] * least_gain; });
  // What is left of such a topic would read as if it had nothing to gain.
  std::erase_if(changes, [&](const Remedy& change) {
    return !change.harm.empty() ||
           (change.gain < least_gain && std::ranges::count(held, change.topic, &Remedy::topic) > 0);
  });
  std::ranges::stable_sort(held, std::greater(), &Remedy::gain);
  return held;
}

}  // namespace

std::vector<Remedy> with_gains(std::vector<Remedy> tried, Time before, const Warnings& known) {
  std::erase_if(tried,
                [](const Remedy& change) { return !change.result.timing || change.result.time() == Time(); });
  for (Remedy& change : tried) {
    change.gain = ratio(before, change.result.time());
    std::erase_if(change.caveats,
                  [&](const std::string& text) { return std::ranges::count(known.messages(), text) > 0; });
  }
  return tried;
}

std::vector<Remedy> best_of_each_topic(std::vector<Remedy> timed) {
  std::vector<Remedy> best;
  for (Remedy& change : timed) keep_if_best(best, std::move(change));
  std::ranges::stable_sort(best, std::greater(), [](const Remedy& change) {
    return change.kind == Kind::hardware && change.gain >= least_gain
               ? std::max(change.gain / least_gain, least_gain)
               : change.gain;
  });
  return best;
}

std::vector<std::string> topics_not_tried(const std::vector<Remedy>& tried) {
  std::set<std::string> topics;
  for (const Remedy& change : tried) {
    if (change.kind == Kind::hardware) topics.insert(change.topic);
  }
  for (const Remedy& change : tried) {
    if (change.result.timing) topics.erase(change.topic);
  }
  return {topics.begin(), topics.end()};
}

void try_changes(Explanation& explanation, const RunOptions& options, const Warnings& known) {
  const Experiment& experiment = explanation.experiment;
  const CallResult& before = explanation.call.pick;
  Scenario one_call = experiment.scenario();
  one_call.calls = {before.call};
  const Environment written = experiment.variables();
  const SearchSpace space(one_call, written, TuneLimits().channels, /*by_table=*/false);
  const std::optional<std::string> old_objection = space.objection(Experiment(one_call, written), written);

  std::vector<Remedy> tried = propose_changes(explanation, space);
  share_work(tried.size(), options, [&](std::size_t i) {
    simulate_change(tried[i], experiment, before.call, space, old_objection, options);
  });

  explanation.not_tried = topics_not_tried(tried);
  std::vector<Remedy> timed = with_gains(std::move(tried), before.time(), known);
  explanation.held_back = hold_back(timed, one_call, written, options);
  explanation.changes = best_of_each_topic(std::move(timed));
}

}  // namespace collsim::inline study

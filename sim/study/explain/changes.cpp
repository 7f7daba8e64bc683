#include "sim/study/explain/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/base/parallel.hpp"
#include "model/base/yaml.hpp"
#include "sim/reduce/caveats.hpp"
#include "sim/study/bystanders.hpp"
#include "sim/study/explain/proposals.hpp"
#include "sim/study/judge.hpp"

namespace collsim::inline study {
namespace {

using Kind = Remedy::Kind;

/// Leaves the change without a timing if the scenario cannot take it, or if `sim tune` would not propose it.
void simulate_change(Remedy& change, Value document, const Call& call, const SearchSpace& space,
                     const std::optional<std::string>& old_objection, const SimulationOptions& options) {
  try {
    for (const auto& [key, value] : change.edits)
      set_scenario_key(document, key, parse_flag_value(value, "", key));
    Warnings warnings;
    const Scenario scenario = read_scenario(document, warnings, Scope::whole_job);
    const Environment environment = environment_of(scenario);
    const Trial trial(scenario, environment);
    if (change.kind == Kind::setting) {
      const std::optional<std::string> objection = space.objection(trial, environment);
      if (objection && objection != old_objection) return;
    }
    change.result = run_call(trial.system(), call, trial.plan().choose(call), options);
    warnings.add(trial.warnings());
    add_caveats(trial.system(), {change.result}, warnings);
    change.caveats = warnings.messages();
  } catch (const InputError&) {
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
                              const RunOptions& options) {
  const Environment written = environment_of(scenario);
  Bystanders bystanders(scenario, {written}, options);
  std::vector<Remedy> held;
  std::map<std::string, double> safe_gains;  // by topic
  for (Remedy& change : changes) {
    if (change.kind != Kind::setting || change.gain < least_gain) continue;
    if (change.gain <= safe_gains[change.topic] * least_gain) continue;  // It will not be shown.
    Environment environment = written;
    for (const auto& [key, value] : change.edits) {
      const std::string variable = key.substr(key.rfind('.') + 1);
      environment.erase(variable);
      if (!value.empty()) environment[variable] = value;
    }
    if (const auto harm = bystanders.find_harm({environment}, usual_other_calls, Bystanders::Sizes::all)) {
      change.harm = harm->describe();
      keep_if_best(held, change);
    } else {
      safe_gains[change.topic] = change.gain;
      if (const auto loss = bystanders.find_harm({environment}, OtherCalls::any, Bystanders::Sizes::few))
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

void try_changes(const Value& document, const System& system, const RunOptions& options,
                 const Warnings& known, Explanation& explanation) {
  const CallResult& before = explanation.call.pick;
  Scenario one_call = system.scenario();
  one_call.calls = {before.call};
  const Environment written = environment_of(one_call);
  const SearchSpace space(one_call, written, TuneLimits().channels, /*by_table=*/false);
  const std::optional<std::string> old_objection = space.objection(Trial(one_call, written), written);

  std::vector<Remedy> tried = propose_changes(document, system, explanation, space);
  if (options.progress != nullptr) options.progress->total += static_cast<int>(tried.size());
  parallel_for(tried.size(), options.jobs, [&](std::size_t i) {
    simulate_change(tried[i], document, before.call, space, old_objection, options);
    if (options.progress != nullptr) ++options.progress->done;
  });

  std::vector<Remedy> timed;
  std::set<std::string> refused;
  for (Remedy& change : tried) {
    if (!change.result.timing && change.kind == Kind::hardware) refused.insert(change.topic);
    if (!change.result.timing || change.result.timing->time == Time()) continue;
    change.gain = ratio(before.timing.value().time, change.result.timing->time);
    std::erase_if(change.caveats,
                  [&](const std::string& text) { return std::ranges::count(known.messages(), text) > 0; });
    timed.push_back(std::move(change));
  }
  explanation.held_back = hold_back(timed, one_call, options);
  std::vector<Remedy>& best = explanation.changes;
  for (Remedy& change : timed) keep_if_best(best, std::move(change));
  // What must be bought comes after whatever does as well.
  std::ranges::stable_sort(best, std::greater(), [](const Remedy& change) {
    return change.kind == Kind::hardware && change.gain >= least_gain
               ? std::max(change.gain / least_gain, least_gain)
               : change.gain;
  });
  for (const Remedy& change : best) refused.erase(change.topic);
  explanation.not_tried.assign(refused.begin(), refused.end());
}

}  // namespace collsim::inline study

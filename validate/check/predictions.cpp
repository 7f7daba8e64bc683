#include "validate/check/predictions.hpp"

#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "validate/check/stand_in.hpp"

namespace collsim::check {
namespace {

Edits economies(const Experiment& healthy, const Call& call) {
  return edits_for(smaller_job_for_call(healthy.system(), call));
}

}  // namespace

std::vector<CallResult> Predictions::of(const Experiment& healthy, const std::vector<Call>& calls) {
  std::map<Key, CallResult>& known = known_[healthy.document()];
  std::map<Edits, std::vector<Call>> wanted;
  for (const Call& call : calls) {
    if (!known.try_emplace(key_of(call)).second) continue;
    // A closed tuner's pick is simulated here, where it can be stopped, and then kept.
    healthy.plan().choose(call, options_.stop());
    wanted[economies(healthy, call)].push_back(call);
  }
  for (const auto& [change, group] : wanted) {
    const Experiment timed = change.empty() ? healthy : healthy.with(change);
    for (const CallResult& result : run_calls(timed.system(), group, options_))
      known[key_of(result.call)] = result;
  }
  std::vector<CallResult> results;
  results.reserve(calls.size());
  for (const Call& call : calls) results.push_back(known.at(key_of(call)));
  return results;
}

Forecast Predictions::forecast(const Experiment& healthy, const std::vector<Call>& calls) {
  // A closed tuner's candidates run on the whole job, and the economies depend on which of them wins.
  const bool closed = healthy.plan().tuner() == Chooser::closed_tuner;
  std::map<Edits, std::vector<Call>> wanted;
  for (const Call& call : calls) wanted[closed ? Edits() : economies(healthy, call)].push_back(call);
  Forecast sum;
  for (const auto& [change, group] : wanted) {
    const Experiment timed = change.empty() ? healthy : healthy.with(change);
    sum += forecast_calls(timed.system(), group, /*exact=*/false);
  }
  return sum;
}

const Bottleneck& Predictions::limit_of(const Experiment& healthy, const Call& call) {
  CallResult& result = known_.at(healthy.document()).at(key_of(call));
  if (!result.timing.value().bottleneck)
    find_bottleneck(healthy.with(economies(healthy, call)).system(), result, options_);
  return bottleneck_of(result);
}

}  // namespace collsim::check

#include "validate/check/predictions.hpp"

#include "sim/reduce/bottleneck/bottleneck.hpp"

namespace collsim::check {

std::vector<CallResult> Predictions::of(const Experiment& healthy, const std::vector<Call>& calls) {
  std::map<Key, CallResult>& known = known_[healthy.document()];
  std::vector<Call> wanted;
  for (const Call& call : calls) {
    if (known.try_emplace(key_of(call)).second) wanted.push_back(call);
  }
  for (const CallResult& result : run_calls(healthy.system(), wanted, options_))
    known[key_of(result.call)] = result;
  std::vector<CallResult> results;
  results.reserve(calls.size());
  for (const Call& call : calls) results.push_back(known.at(key_of(call)));
  return results;
}

const Bottleneck& Predictions::limit_of(const Experiment& healthy, const Call& call) {
  CallResult& result = known_.at(healthy.document()).at(key_of(call));
  find_bottleneck(healthy.system(), result, options_);
  return bottleneck_of(result);
}

}  // namespace collsim::check

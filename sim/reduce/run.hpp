#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/reduce/draws.hpp"
#include "sim/reduce/predict.hpp"
#include "sim/timing/call_result.hpp"

namespace collsim::inline reduce {

struct Forecast;

struct RunOptions : SimulationOptions {
  bool plan_only = false;
  int jobs = 1;
  /// Told beforehand how much work there is, and what there could be `fewer` of, as "sizes".
  std::function<void(const Forecast&, std::string_view fewer)> announce;
  /// Given each of a prediction's results in order, as soon as it is whole, by one thread at a time.
  std::function<void(const CallResult&)> ready;
};

/// What happens to each result of `run_calls` without waiting for the others. Either part may be empty.
struct Sequel {
  /// Adds to the timed result at an index. Threads call it side by side.
  std::function<void(std::size_t, CallResult&)> complete;
  /// Like `RunOptions::ready`. If a call fails, this still gets all those before it.
  std::function<void(const CallResult&)> ready;
};

/// `parallel_for` on the run's threads, counted in its progress. Throws Cancelled.
void share_work(std::size_t count, const RunOptions& options, const std::function<void(std::size_t)>& work);

/// `predict`, tried again alone if it runs out of memory beside others, so that the number of threads does
/// not decide whether there is an answer.
Timing predict_with_room(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options);

/// `times` has one for each of the fabric's stated seeds.
SeedSpread spread_of(const System& system, const std::vector<Time>& times);
/// The system with the typical draw of ECMP for a call, or else with the first of its stated seeds.
System with_typical_seed(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options);
/// With the seed whose time the result has.
inline System as_timed(const System& system, const CallResult& result) {
  return system.with_seed(result.seed.value_or(system.seed()));
}
/// Predicts a call with the typical draw of ECMP, or with each of the fabric's stated seeds.
CallResult run_call(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options);
/// Plans and predicts each call, in the order given.
std::vector<CallResult> run_calls(const System& system, const std::vector<Call>& calls,
                                  const RunOptions& options, const Sequel& sequel = {});

}  // namespace collsim::inline reduce

#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/reduce/predict.hpp"
#include "sim/timing/call_result.hpp"

namespace collsim::inline reduce {

struct Forecast;

struct RunOptions : SimulationOptions {
  bool plan_only = false;
  int jobs = 1;
  /// Told beforehand how much work there is, and what there could be `fewer` of, as "sizes".
  std::function<void(const Forecast&, std::string_view fewer)> announce;
};

/// `parallel_for` on the run's threads, counted in its progress. Throws Cancelled.
void share_work(std::size_t count, const RunOptions& options, const std::function<void(std::size_t)>& work);

int count_seeds(const System& system);
/// `times` has one for each seed.
SeedSpread spread_of(const System& system, const std::vector<Time>& times);
/// Predicts a call with each of the fabric's seeds.
CallResult run_call(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options);
/// Plans and predicts each call, in the order given.
std::vector<CallResult> run_calls(const System& system, const std::vector<Call>& calls,
                                  const RunOptions& options);

}  // namespace collsim::inline reduce

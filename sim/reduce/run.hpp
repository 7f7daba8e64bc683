#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/reduce/predict.hpp"
#include "sim/timing/call_result.hpp"

namespace collsim::inline reduce {

struct RunOptions : SimulationOptions {
  bool plan_only = false;
  int jobs = 1;
  /// Told what `run_calls` is about to simulate, for a caller that does not know beforehand.
  std::function<void(const System&, const std::vector<Call>&)> before_simulating;
};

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

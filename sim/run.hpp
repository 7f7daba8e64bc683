#pragma once

#include <optional>
#include <vector>

#include "sim/predict.hpp"

namespace collsim {

struct RunOptions : SimulationOptions {
  bool plan_only = false;
  int jobs = 1;
};

struct CallResult {
  Call call;
  Choice choice;
  std::optional<Timing> timing;  // absent with plan_only
};

/// Plans and predicts each call, in the order given.
std::vector<CallResult> run_calls(const System& system, const std::vector<Call>& calls,
                                  const RunOptions& options);

}  // namespace collsim

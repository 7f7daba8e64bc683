#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/predict.hpp"

namespace collsim {

struct RunOptions : SimulationOptions {
  bool plan_only = false;
  int jobs = 1;
  /// Told what `run_calls` is about to simulate, for a caller that does not know beforehand.
  std::function<void(const System&, const std::vector<Call>&)> before_simulating;
};

/// How a call's time varies with the seed of ECMP.
struct SeedSpread {
  struct Draw {
    int seed;
    Time time;
  };
  int count;
  Draw best;
  Draw median;  // of an even count, the slower of the middle two
  Draw worst;
};

/// The fault that costs a call most, and the runs that show it.
struct Culprit {
  int fault;  // its place in the scenario's list
  std::string name;
  std::optional<Time> mended;  // without it; none if other faults would keep the call as slow
  Time healthy;                // without any
};

struct CallResult {
  Call call;
  Choice choice;
  std::optional<Timing> timing;     // absent with plan_only; of the median seed
  std::optional<SeedSpread> seeds;  // if there are several
  std::optional<Culprit> culprit;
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

}  // namespace collsim

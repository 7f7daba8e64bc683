#pragma once

#include <functional>

#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// The time of a call as NCCL would run it. Unless `options.exact`, less than the whole call may be
/// simulated, and `Timing::reduction` says what was left out. Throws InputError if the simulation would not
/// fit in memory.
Timing predict(const System& system, const Call& call, const Choice& choice,
               const SimulationOptions& options);

/// Predicts a call with any seed of ECMP. What is the same for all of them is worked out once.
using Predictor = std::function<Timing(int seed)>;
Predictor make_predictor(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options);

/// The time of a call that all of a group's communicators make at once: in a workload that of the slowest
/// rank, and otherwise what nccl-tests prints, the mean over all ranks.
Timing predict_together(const System& system, const CommunicatorGroup& group, const Call& call,
                        const SimulationOptions& options);

}  // namespace collsim::inline reduce

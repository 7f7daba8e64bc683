#pragma once

#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// The time of a call as NCCL would run it. Unless `options.exact`, a long pipeline is simulated for as few
/// rounds as show its steady rate. Throws InputError if the simulation would not fit in memory.
Timing predict(const System& system, const Call& call, const Choice& choice,
               const SimulationOptions& options);

/// The time of a call that all of a division's communicators make at once: in a workload that of the slowest
/// rank, and otherwise what nccl-tests prints, the mean over all ranks.
Timing predict_together(const System& system, const Division& division, const Call& call,
                        const SimulationOptions& options);

}  // namespace collsim::inline reduce

#pragma once

#include "sim/simulate.hpp"

namespace collsim {

/// The time of a call as NCCL would run it. Unless `options.exact`, a long pipeline is simulated for as few
/// rounds as show its steady rate. Throws InputError if the simulation would not fit in memory.
Timing predict(const System& system, const Call& call, const Choice& choice,
               const SimulationOptions& options);

}  // namespace collsim

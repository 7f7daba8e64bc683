#pragma once

#include <functional>
#include <span>

#include "sim/reduce/forecast.hpp"
#include "sim/reduce/run.hpp"

namespace collsim::inline reduce {

/// Predicts one call, with a fixed choice, on the system that it is given.
using Predict = std::function<Timing(const System&, const SimulationOptions&)>;

/// Gives a timed result its bottleneck, unless it has one: the kind of part that shortens the call most when
/// it is twice as fast, and the busiest of that kind. Where the timing leaves a doubt, that takes more
/// simulations, so it is only for results that are shown. `system` and `options` are those that gave the
/// result.
void find_bottleneck(const System& system, CallResult& result, const SimulationOptions& options);
/// The same for a result that `predict` gave on `system`.
void find_bottleneck(const System& system, CallResult& result, const SimulationOptions& options,
                     const Predict& predict);
/// The same for each result.
void find_bottlenecks(const System& system, std::span<CallResult> results, const RunOptions& options);
/// The work of timing calls and finding their bottlenecks, from that of timing them.
Forecast with_bottlenecks(const Forecast& timing);

/// What one of those has found.
inline const Bottleneck& bottleneck_of(const CallResult& result) {
  return result.timing.value().bottleneck.value();
}
/// The time of the call if its bottleneck, with any partners, were twice as fast.
Time time_if_relieved(const System& system, const CallResult& result, const SimulationOptions& options);

}  // namespace collsim::inline reduce

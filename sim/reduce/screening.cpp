#include "sim/reduce/screening.hpp"

#include "sim/reduce/exchange/exchange.hpp"
#include "sim/reduce/pipeline/pipeline.hpp"
#include "sim/reduce/run.hpp"

namespace collsim::inline reduce {

bool has_rough_time(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options) {
  const Problem whole{system.layout(), call, choice};
  if (options.exact || whole.layout.machines <= few_machines) return false;
  return suits_recurrence(system, whole) || is_exchange(system, whole);
}

ScreenedTime screen_call(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options, std::optional<int> typical_seed) {
  // So large a call takes as long alone as in a loop, unless the next can follow it down a chain.
  constexpr Bytes large_call = 1_GiB;
  SimulationOptions how = options;
  how.rough = has_rough_time(system, call, choice, options);
  if (how.rough) {
    how.effort = 0;
    if (call.size >= large_call && !has_root(call.collective) && system.job().late_starts.empty())
      how.lone_call = true;
    if (typical_seed && ranks_draws(system))
      return {predict_with_room(system.with_seed(*typical_seed), call, choice, how).time, true, typical_seed};
  }
  const CallResult result = run_call(system, call, choice, how);
  return {result.time(), how.rough, result.seed};
}

}  // namespace collsim::inline reduce

#include "sim/reduce/screening.hpp"

#include "sim/reduce/exchange/exchange.hpp"
#include "sim/reduce/pipeline/pipeline.hpp"
#include "sim/reduce/run.hpp"

namespace collsim::inline reduce {

bool has_rough_time(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options) {
  // The event engine is quick on so few, and the recurrence is at its worst.
  constexpr int few_machines = 4;
  const Problem whole{system.layout(), call, choice};
  if (options.exact || whole.layout.machines <= few_machines) return false;
  return suits_recurrence(system, whole) || is_exchange(system, whole);
}

ScreenedTime screen_call(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options) {
  SimulationOptions how = options;
  how.rough = has_rough_time(system, call, choice, options);
  if (how.rough) how.effort = 0;
  return {run_call(system, call, choice, how).time(), how.rough};
}

}  // namespace collsim::inline reduce

#include "sim/reduce/exchange/one_call.hpp"

#include <algorithm>

#include "sim/timing/hosts.hpp"

namespace collsim::inline reduce {

Timing stretched(Timing timing, Time time) {
  const double factor = ratio(time, timing.time);
  timing.time = time;
  timing.last_rank = timing.last_rank.scaled(factor);
  for (Time& part : timing.path) part = part.scaled(factor);
  for (std::optional<Load>& load : timing.busiest) {
    if (load) load->utilisation = std::min(load->utilisation / factor, 1.0);
  }
  timing.sm_utilisation = std::min(timing.sm_utilisation / factor, 1.0);
  timing.host_utilisation /= factor;
  return timing;
}

Timing in_a_loop(const LoneKernel& kernel, const System& system, const SimulationOptions& options) {
  if (system.scenario().workload) return kernel.timing;  // Its host is ahead of the GPUs.
  LateStart latest{};
  Time late;  // for the average communicator
  for (std::size_t i = 0; i < system.communicators(); ++i) {
    const System communicator = system.communicator(i);
    const std::vector<LateStart> starts = job_of(communicator).late_starts;
    if (starts.empty()) continue;
    const LateStart last = std::ranges::max(starts, {}, &LateStart::delay);
    late += last.delay / static_cast<std::int64_t>(system.communicators());
    if (last.delay > latest.delay) latest = {communicator.job_rank(last.rank), last.delay};
  }

  const int calls = options.lone_call ? 1 : system.job().iterations;
  const Time period = kernel.timing.time;
  const int kernels_in_a_row = period > kernel.launch ? calls : 1;
  const Time on_gpu = period * kernels_in_a_row - kernel.lead;
  const Time on_host = late + kernel.launch * (calls - kernels_in_a_row + 1) +
                       (options.lone_call ? Time() : loop_overhead(system));

  Timing timing = stretched(kernel.timing, (on_gpu + on_host) / calls);
  timing.last_rank = (kernel.timing.last_rank * kernels_in_a_row + on_host) / calls;
  for (Time& part : timing.path) part = part.scaled(ratio(on_gpu, on_gpu + on_host));
  timing.path[Limit::launch] += on_host / calls;
  timing.host_utilisation = ratio(kernel.launch, timing.time);
  if (latest.delay * 2 > on_host) timing.busiest[Limit::launch] = late_start_as_load(latest);
  return timing;
}

}  // namespace collsim::inline reduce

#include "model/scenario/workload/occupancy.hpp"

#include <algorithm>
#include <cmath>

#include "model/scenario/cost/profile.hpp"

namespace collsim::inline scenario {

// A byte that arrives is written to a connection's buffer and read from it, and the caller's buffer is read
// or written once. A copy is two such accesses.
Bytes copied_by(const Call& call, int ranks) {
  return call.size.scaled(1.5 * bus_factor(call.collective, ranks));
}

// A channel's block takes most of an SM's registers. A kernel's blocks go to the other SMs in waves, and the
// last wave takes as long as a full one, so a grid that was cut to fit the GPU can take twice as long.
double stretch_of_compute(std::span<const KernelShare> kernels, int sms, const ChannelLoad& load,
                          const OverlapCosts& costs) {
  const double left = std::max(1.0, sms - load.channels * costs.sms_per_channel);
  const double in_proportion = sms / left;
  double stretch = kernels.empty() ? in_proportion : 1;
  for (const auto [blocks, share] : kernels) {
    const double in_waves = std::ceil(blocks / left) / std::ceil(1.0 * blocks / sms);
    // A persistent kernel has one block for each SM, and may deal out its tiles as the blocks become free.
    stretch +=
        share * ((blocks == sms ? std::lerp(in_proportion, in_waves, costs.fixed_tiles) : in_waves) - 1);
  }
  return stretch * (1 + costs.memory_bound * std::min(load.memory, 1.0));
}

}  // namespace collsim::inline scenario

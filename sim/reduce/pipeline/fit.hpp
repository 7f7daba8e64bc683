#pragma once

#include <functional>
#include <span>

namespace collsim::inline reduce {

/// What the recurrence cannot know from sums, and takes from simulations of a sample. It holds for one call,
/// and no measurement enters it.
struct Fit {
  /// The share of the others on its links that a slice meets there, in a GPU's step and on its way over the
  /// network.
  double overlap_of_lanes = 0.05;
  double overlap_on_network = 0.2;
  double stretch = 1;  // of each step
  /// A typical machine's busiest part is never busy all the time. It loses a share of its time, and as long
  /// as some slices would take while the pipeline fills and drains.
  double lost_share = 0;
  double lost_steps = 0;
};

/// By what share the recurrence, with a fit, overstates the time of one simulation.
using Excess = std::function<double(const Fit&)>;

/// The fit that is nearest to the default among those that explain the simulations.
Fit find_fit(std::span<const Excess> simulations);

}  // namespace collsim::inline reduce

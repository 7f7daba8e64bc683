#pragma once

#include <functional>
#include <span>

namespace collsim::inline reduce {

/// What the recurrence cannot know from sums, and takes from simulations of a sample. It holds for one call,
/// and no measurement enters it.
struct Fit {
  double overlap = 0.1;  // the share of the others on its links that a slice meets there
  double stretch = 1;    // of each step
  /// A typical machine's busiest part is never busy all the time. Its slices take so much longer than their
  /// work, and as long as so many more would, which is what it loses while the pipeline fills and drains.
  double slowness = 1;
  double lost_steps = 0;
};

/// By what share the recurrence, with a fit, overstates the time of one simulation.
using Excess = std::function<double(const Fit&)>;

/// The fit that is nearest to the default among those that explain the simulations.
Fit find_fit(std::span<const Excess> simulations);

}  // namespace collsim::inline reduce

#include "sim/reduce/choose.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "sim/reduce/forecast.hpp"
#include "sim/reduce/repetition.hpp"

namespace collsim::inline reduce {
namespace {

using SmallerJobs = Reduction::SmallerJobs;

std::optional<SmallerJobs> first_machines(const Problem& whole, int period) {
  const std::optional<int> repeat = whole.machines_in_a_repeat();
  if (!repeat) return std::nullopt;
  // Under one leaf nothing would cross the fabric.
  const int unit = static_cast<int>(std::max<std::int64_t>(ceil_div(*repeat, period), 2)) * period;
  const int machines = whole.layout.machines;
  // What is left over gives some channels of a group of sends one batch more.
  const int rest = machines % unit / period * period;
  return SmallerJobs{{unit, machines - rest}, rest};
}

/// The largest sample that the effort allows, or else the smallest that is still like the job.
Reduction by_recurrence(const System& system, const Problem& whole, double effort) {
  const Outline outline = whole.outline();
  const bool trees = outline.pipeline == Pipeline::trees;
  const int fewest = trees ? 8 : 4;
  Reduction reduction{.period = outline.symmetry == Symmetry::shift
                                    ? std::optional(whole.layout.paired_rings ? 2 : 1)
                                    : std::nullopt,
                      .fewer_iterations = true};
  for (int machines = whole.layout.machines;;
       machines = static_cast<int>(std::bit_ceil(static_cast<unsigned>(machines))) / 2) {
    const Problem smaller = sample_problem(whole, {machines, whole.rounds()}, count_iterations(system));
    reduction.sample = {machines, 2 * smaller.outline().rounds_to_fill};
    if (machines <= fewest || count_steps({system, whole, reduction}) <= effort) return reduction;
  }
}

}  // namespace

Reduction choose_reduction(const System& system, const Problem& whole, double effort) {
  if (whole.layout.ranks() == 1) return {.fewer_iterations = true};
  const Outline outline = whole.outline();
  const auto [period, mean_fabric, obstacle] = find_repetition(system, whole.call, whole.choice);
  Reduction by_events{.smaller_jobs = period ? first_machines(whole, *period) : std::nullopt,
                      .period = outline.symmetry == Symmetry::shift ? period : std::nullopt,
                      .mean_fabric = mean_fabric,
                      // Back pressure from one slow place takes longer to reach all of a tree.
                      .pipeline_fills = !period && outline.pipeline == Pipeline::trees ? 2 : 1,
                      .fewer_iterations = true,
                      .obstacle = obstacle};
  if (const char* e = getenv("EFFORT")) effort = atof(e);
  const double steps = count_steps({system, whole, by_events});
  if (steps <= effort || !suits_recurrence(system, whole)) return by_events;
  Reduction reduction = by_recurrence(system, whole, getenv("SAMPLE") ? atof(getenv("SAMPLE")) : effort);
  return effort == 0 || 2 * count_steps({system, whole, reduction}) < steps ? reduction : by_events;
}

}  // namespace collsim::inline reduce

#include "sim/reduce/choose.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "sim/reduce/forecast.hpp"
#include "sim/reduce/repetition.hpp"

namespace collsim::inline reduce {
namespace {

/// Where the recurrence may be more than 2% off, the event engine gets so many times the effort. On more
/// ranks that would add minutes to a sweep, for the sake of its smallest sizes.
constexpr double patience = 10;
constexpr int most_ranks_for_patience = 512;
/// In a node of fewer ranks NVLink limits NVLS, and one head cannot fill the gaps in its own traffic as the
/// others would.
constexpr int wide_node = 16;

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

bool is_hard_for_recurrence(const System& system, const Problem& whole) {
  return whole.outline().pipeline == Pipeline::chain || !system.job().late_starts.empty() ||
         !whole.chunks_are_alike(count_iterations(system)) || is_strained(system, whole);
}

/// The largest sample that the effort allows, or else the smallest that is still like the job.
Reduction by_recurrence(const System& system, const Problem& whole, double effort) {
  const int fewest = whole.outline().pipeline == Pipeline::ring ? 4 : 16;
  const auto most =
      static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(whole.layout.machines, 128))));
  for (int machines = most;; machines /= 2) {
    const Problem smaller = sample_problems(system, whole, {machines, whole.rounds()}).front();
    const std::int64_t rounds = std::max<std::int64_t>(smaller.outline().rounds_to_fill,
                                                       smaller.outline().pipeline == Pipeline::ring ? 1 : 32);
    Reduction reduction{.sample = PipelineSample{machines, rounds}, .fewer_iterations = true};
    if (machines <= fewest || count_steps({system, whole, reduction}) <= effort) return reduction;
  }
}

}  // namespace

Reduction choose_reduction(const System& system, const Problem& whole, const SimulationOptions& options) {
  const double effort = options.effort;
  if (whole.layout.ranks() == 1) return {.fewer_iterations = true};
  if (is_moe(whole.call.collective)) return {.link_sums = true, .fewer_iterations = true};
  const Outline outline = whole.outline();
  const auto [period, obstacle] = find_repetition(system, whole.choice);
  Reduction by_events{.smaller_jobs = period ? first_machines(whole, *period) : std::nullopt,
                      .period = outline.symmetry == Symmetry::shift ? period : std::nullopt,
                      // Back pressure from one slow place takes longer to reach all of a tree.
                      .pipeline_fills = !period && outline.pipeline == Pipeline::trees ? 2 : 1,
                      .fewer_iterations = true,
                      .obstacle = obstacle};
  if (auto exchange = choose_exchange(system, whole, count_steps({system, whole, by_events}), effort))
    return {.exchange = std::move(exchange), .fewer_iterations = true};
  // A job takes the same way with a fault as without, so that the two differ by the fault alone.
  const double steps = count_steps({system, whole, {.pipeline_fills = 1, .fewer_iterations = true}});
  // A record lists the links of every GPU.
  by_events.merges_heads = steps > effort / 10 && options.record == nullptr &&
                           whole.layout.ranks_per_machine() >= wide_node && heads_are_alike(system, whole);
  if (steps <= effort || !suits_recurrence(system, whole)) return by_events;
  if (whole.layout.ranks() <= most_ranks_for_patience && steps <= effort * patience &&
      is_hard_for_recurrence(system, whole))
    return by_events;
  Reduction reduction = by_recurrence(system, whole, effort);
  return effort == 0 || 2 * count_steps({system, whole, reduction}) < steps ? reduction : by_events;
}

}  // namespace collsim::inline reduce

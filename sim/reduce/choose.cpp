#include "sim/reduce/choose.hpp"

#include <numeric>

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
  // What is left over gives some channels of a group of sends one batch more. In a ring it is just more hops.
  const int rest = whole.choice.algorithm == Algorithm::p2p ? machines % unit / period * period : 0;
  return SmallerJobs{SmallerJobs::first_machines, {unit, machines - rest}, rest};
}

/// A ring takes the pace of its slowest part within a few dozen steps. But ranks far from that part end the
/// last call early, by a quarter of a lap on average. A ring that is cut short does not show that, so the
/// loop must be long enough to hide it.
std::optional<SmallerJobs> cut_ring(const System& system, const Problem& whole) {
  const int iterations = count_iterations(system);
  const int laps = iterations * (whole.call.collective == Collective::all_reduce ? 2 : 1);
  const bool long_enough = laps >= 20 || system.scenario().workload;
  if (!whole.is_closed_ring() || !whole.chunks_are_alike(iterations) || !long_enough) return std::nullopt;
  const int per_machine = whole.layout.ranks_per_machine();
  return SmallerJobs{SmallerJobs::cut_ring,
                     {ceil_div(shortest_ring, per_machine) * per_machine, whole.layout.ranks()}};
}

std::optional<SmallerJobs> thin_or_cut(const System& system, const Problem& whole) {
  std::optional<SmallerJobs> cut = cut_ring(system, whole);
  const std::optional<int> repeat = whole.machines_in_a_repeat();
  // In a group of sends, the machines of a stretch share their links to the other switches.
  const bool ring = whole.choice.algorithm == Algorithm::ring;
  if (!repeat || !system.has_all_ranks() || system.cluster().loopback || (!ring && system.cluster().fabric))
    return cut;
  Thinning thinning(system, has_root(whole.call.collective) ? std::optional(whole.call.root) : std::nullopt);
  const int grain = ring ? 2 : std::lcm(*repeat, 2);
  const std::int64_t unit = ceil_div(std::max({thinning.fewest_machines(), *repeat, 4}), grain) * grain;
  const int machines = whole.layout.machines;
  // A ring's work grows with the square of its machines if it is thinned, and in proportion if it is cut.
  if (cut && unit * unit > machines / 2) return cut;
  const int rest = machines % grain;
  return SmallerJobs{SmallerJobs::thinned, {unit, machines - rest}, rest, std::move(thinning)};
}

/// Folding a tree makes every node as late as the latest of its height, which misjudges the time to fill it
/// by a few percent. Unless the pipeline is long and costly to simulate, that error is measured on a tree
/// with fewer levels and taken out.
void choose_tree_paths(const Problem& whole, Reduction& reduction) {
  constexpr int fewest_folded = 16;  // machines
  constexpr std::int64_t cheap_steps = 120'000;
  const Layout& layout = whole.layout;
  const std::int64_t steps_a_machine =
      layout.ranks_per_machine() * std::ssize(whole.choice.shares) * (whole.rounds() + 4);
  int fewer = layout.machines;
  while (fewer >= 2 * fewest_folded && fewer * steps_a_machine > cheap_steps) fewer = (fewer + 1) / 2;
  const bool long_pipeline =
      whole.rounds() >= 2 * whole.outline().rounds_to_fill && fewer * steps_a_machine > 2 * cheap_steps;
  // This is the least exact shortcut, so it has to save much. Steps cost more once the ranks outgrow the
  // cache.
  const std::int64_t budget = layout.ranks() <= 1200 ? 5 * cheap_steps : 3 * cheap_steps / 2;
  const bool affordable = layout.machines * steps_a_machine <= budget;
  if (affordable || layout.machines <= 2 * (long_pipeline ? fewest_folded : fewer)) return;

  const auto [least, most] = std::ranges::minmax(whole.choice.shares);
  reduction.tree_paths =
      long_pipeline && ratio(most, least) < 1.01 ? Reduction::TreePaths::first : Reduction::TreePaths::both;
  if (!long_pipeline) reduction.lower_tree = Reduction::LowerTree{fewer};
}

/// NVLSTree's channels differ only in which of the two trees they take. Fewer and fatter ones fill a tree
/// more slowly, so the longer the pipeline, the fewer will do.
std::optional<int> fewer_channels(const Problem& problem) {
  if (problem.choice.algorithm != Algorithm::nvls_tree || problem.layout.ranks() < 64 ||
      std::ssize(problem.choice.shares) < 16 || problem.rounds() < 2)
    return std::nullopt;
  const std::int64_t fills = problem.rounds() / problem.outline().rounds_to_fill;
  return fills >= 3 ? 2 : fills >= 1 ? 4 : 8;
}

}  // namespace

Reduction choose_reduction(const System& system, const Problem& whole) {
  const Layout& layout = whole.layout;
  if (layout.ranks() == 1) return {.fewer_iterations = true};
  const Symmetry symmetry = whole.outline().symmetry;
  const auto [period, mean_fabric, obstacle] = find_repetition(system, whole.call, whole.choice);
  Reduction reduction{.smaller_jobs = period ? first_machines(whole, *period) : thin_or_cut(system, whole),
                      .period = symmetry == Symmetry::shift ? period : std::nullopt,
                      .mean_fabric = mean_fabric,
                      // Back pressure from one slow place takes longer to reach all of a tree.
                      .pipeline_fills = !period && symmetry == Symmetry::tree ? 2 : 1,
                      .fewer_iterations = true,
                      .obstacle = obstacle};
  if (period && symmetry == Symmetry::tree && layout.machines == layout.nodes())
    choose_tree_paths(whole, reduction);
  if ((period || !system.cluster().fabric) && !system.plan().sockets()) {
    reduction.channels = fewer_channels(
        reduction.tree_paths == Reduction::TreePaths::first ? whole.with_equal_shares() : whole);
    if (auto& lower = reduction.lower_tree)
      lower->channels = fewer_channels(whole.with_machines(lower->machines, count_iterations(system)));
  }
  return reduction;
}

}  // namespace collsim::inline reduce

#include "sim/reduce/predict.hpp"

#include <numeric>

#include "sim/reduce/extrapolation.hpp"
#include "sim/reduce/problem.hpp"
#include "sim/reduce/repetition.hpp"
#include "sim/reduce/thinning.hpp"
#include "sim/timing/division.hpp"

namespace collsim::inline reduce {
namespace {

/// Each shortcut hands smaller problems to the next: fewer machines, one for many, fewer rounds, the
/// simulation.
class Predictor {
 public:
  Predictor(const System& system, const SimulationOptions& options, Repetition repetition)
      : system_(system),
        options_(options),
        iterations_(system.scenario().workload ? 1 : system.job().iterations),
        period_(repetition.period),
        mean_fabric_(std::move(repetition.mean_fabric)) {}

  Timing predict(const Problem& problem) {
    Timing timing = options_.exact || problem.layout.ranks() == 1 ? simulate(problem)
                    : period_                                     ? over_machines(problem)
                                                                  : over_unlike_machines(problem);
    timing.stats = stats_;
    return timing;
  }

 private:
  Timing over_machines(const Problem& problem) {
    const std::optional<int> repeat = problem.machines_in_a_repeat();
    if (!repeat) return folded(problem);
    const int period = period_.value();
    // Under one leaf nothing would cross the fabric.
    const int unit = static_cast<int>(std::max<std::int64_t>(ceil_div(*repeat, period), 2)) * period;
    const int machines = problem.layout.machines;
    // What is left over gives some channels of a group of sends one batch more. In a ring it is just more
    // hops.
    const int rest = problem.choice.algorithm == Algorithm::p2p ? machines % unit / period * period : 0;
    return extrapolate(unit, machines - rest, [&](std::int64_t count) {
      return folded(problem.with_machines(static_cast<int>(count) + rest, iterations_));
    });
  }

  Timing folded(Problem problem) {
    const Layout& layout = problem.layout;
    const int period = period_.value();
    const Symmetry symmetry = symmetry_of(problem.call, problem.choice);
    if (symmetry == Symmetry::tree && layout.machines == layout.nodes()) return folded_tree(problem);
    if (symmetry == Symmetry::shift && layout.machines > period && layout.machines % period == 0 &&
        problem.chunks_are_alike(iterations_)) {
      problem.folding = Folding::by_period(layout, period);
    }
    problem.folding.set_mean_fabric(mean_fabric_);
    return over_rounds(problem);
  }

  /// Folding a tree makes every node as late as the latest of its height, which misjudges the time to fill it
  /// by a few percent. Unless the pipeline is long and costly to simulate, that error is measured on a tree
  /// with fewer levels and taken out.
  Timing folded_tree(const Problem& problem) {
    constexpr int fewest_machines = 16;
    constexpr std::int64_t cheap_steps = 120'000;
    const std::int64_t steps_a_machine =
        problem.layout.ranks_per_machine() * std::ssize(problem.choice.shares) * (problem.rounds() + 4);
    int fewer = problem.layout.machines;
    while (fewer >= 2 * fewest_machines && fewer * steps_a_machine > cheap_steps) fewer = (fewer + 1) / 2;
    const bool as_folded =
        problem.rounds() >= 2 * problem.rounds_to_fill() && fewer * steps_a_machine > 2 * cheap_steps;
    // This is the least exact shortcut, so it has to save much. Steps cost more once the ranks outgrow the
    // cache.
    const std::int64_t budget = problem.layout.ranks() <= 1200 ? 5 * cheap_steps : 3 * cheap_steps / 2;
    const bool affordable = problem.layout.machines * steps_a_machine <= budget;
    if (affordable || problem.layout.machines <= 2 * (as_folded ? fewest_machines : fewer))
      return over_rounds(problem);

    const auto on_spines = [&](Problem whole) {
      whole.folding = Folding::by_tree_height(whole.layout, /*one_spine=*/false);
      return over_rounds(whole);
    };
    if (as_folded) return over_rounds(problem.on_fewest_spines());
    Timing timing = on_spines(problem);
    const Problem lower = problem.with_machines(fewer, iterations_);
    const double correction = ratio(over_rounds(lower).time, on_spines(lower).time);
    timing.time = timing.time.scaled(correction);
    timing.last_rank = timing.last_rank.scaled(correction);
    for (Time& part : timing.path) part = part.scaled(correction);
    return timing;
  }

  Timing over_unlike_machines(const Problem& problem) {
    const std::optional<int> repeat = problem.machines_in_a_repeat();
    // In a group of sends, the machines of a stretch share their links to the other switches.
    const bool ring = problem.choice.algorithm == Algorithm::ring;
    const bool may_thin = repeat && system_.has_all_ranks() && !system_.cluster().loopback &&
                          (ring || !system_.cluster().fabric);
    if (!may_thin) return over_steps_of_ring(problem);
    const Thinning thinning(
        system_, has_root(problem.call.collective) ? std::optional(problem.call.root) : std::nullopt);
    const int grain = ring ? 2 : std::lcm(*repeat, 2);
    const int unit =
        static_cast<int>(ceil_div(std::max({thinning.fewest_machines(), *repeat, 4}), grain)) * grain;
    const int machines = problem.layout.machines;
    const int rest = machines % grain;
    // A ring's work grows with the square of its machines if it is thinned, and in proportion if it is cut.
    const bool cheaper_to_cut = can_cut(problem) && std::int64_t{unit} * unit > machines / 2;
    if (cheaper_to_cut) return over_steps_of_ring(problem);
    return extrapolate(unit, machines - rest, [&](std::int64_t count) {
      if (count + rest == machines) return over_rounds(problem);
      const System thinned = thinning.with_machines(static_cast<int>(count) + rest);
      Problem smaller = problem.on_part(thinned.layout(), iterations_);
      smaller.call.root = thinned.rank_of(problem.call.root).value_or(0);
      Predictor inner(thinned, options_, {});
      Timing timing = inner.over_rounds(smaller);
      stats_ += inner.stats_;
      return timing;
    });
  }

  /// Ranks far from a ring's slowest part end the last call early, by a quarter of a lap on average. A ring
  /// that is cut short does not show that, so the loop must be long enough to hide it.
  bool can_cut(const Problem& problem) const {
    const int laps = iterations_ * (problem.call.collective == Collective::all_reduce ? 2 : 1);
    return problem.is_closed_ring() && problem.chunks_are_alike(iterations_) &&
           (laps >= 20 || system_.scenario().workload);
  }

  /// A ring takes the pace of its slowest part within a few dozen steps.
  Timing over_steps_of_ring(const Problem& problem) {
    if (!can_cut(problem)) return over_rounds(problem);
    const int ranks = problem.layout.ranks();
    const int per_machine = problem.layout.ranks_per_machine();
    return extrapolate(ceil_div(shortest_ring, per_machine) * per_machine, ranks, [&](std::int64_t length) {
      Problem cut = problem;
      if (length < ranks) cut.folding = Folding::ring_cut_to(static_cast<int>(length));
      return over_rounds(cut);
    });
  }

  /// NVLSTree's channels differ only in which of the two trees they take. Fewer and fatter ones fill a tree
  /// more slowly, so the longer the pipeline, the fewer will do.
  Problem with_fewer_channels(const Problem& problem) const {
    const bool worth_it =
        problem.layout.ranks() >= 64 && std::ssize(problem.choice.shares) >= 16 && problem.rounds() >= 2;
    const bool plain_network = (period_ || !system_.cluster().fabric) && !system_.plan().sockets();
    if (problem.choice.algorithm != Algorithm::nvls_tree || !worth_it || !plain_network) return problem;
    const std::int64_t fills = problem.rounds() / problem.rounds_to_fill();
    return problem.with_channels(fills >= 3 ? 2 : fills >= 1 ? 4 : 8);
  }

  Timing over_rounds(const Problem& whole) {
    const Problem problem = with_fewer_channels(whole);
    // Back pressure from one slow place takes longer to reach all of a tree.
    const int patience = !period_ && symmetry_of(problem.call, problem.choice) == Symmetry::tree ? 2 : 1;
    return extrapolate(patience * problem.rounds_to_fill(), problem.rounds(),
                       [&](std::int64_t rounds) { return simulate(problem.with_rounds(rounds)); });
  }

  Timing simulate(const Problem& problem) {
    const auto& [layout, call, choice, folding] = problem;
    LaneBudget(system_).spend(layout, call, choice, folding);
    Timing timing = collsim::simulate(system_, *make_schedule(layout, call, choice, folding), options_);

    stats_ += timing.stats;
    return timing;
  }

  const System& system_;
  const SimulationOptions& options_;
  int iterations_;
  std::optional<int> period_;
  std::optional<MeanFabric> mean_fabric_;
  Stats stats_;
};

}  // namespace

Timing predict(const System& system, const Call& call, const Choice& choice,
               const SimulationOptions& options) {
  if (system.split() != nullptr) return predict_together(system, *system.split(), call, options);
  return Predictor(system, options, find_repetition(system, call, choice))
      .predict({system.layout(), call, choice});
}

}  // namespace collsim::inline reduce

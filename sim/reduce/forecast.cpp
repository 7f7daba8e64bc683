// Follows in outline what sim/reduce/predict.cpp simulates. A test holds the two together.

#include "sim/reduce/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "model/scenario/workload/workload.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/reduce/problem.hpp"
#include "sim/reduce/repetition.hpp"
#include "sim/reduce/run.hpp"
#include "sim/reduce/thinning.hpp"
#include "sim/timing/division.hpp"

namespace collsim::inline reduce {
namespace {

/// Lengths of n, 2n and 4n are simulated to extend one.
constexpr double samples = 7;
/// The calls of a loop that show its period.
constexpr double calls_to_settle = 4;
/// The spines of a folded tree, with the lower tree that corrects them.
constexpr double machines_of_a_folded_tree = 48;
/// A step takes one event on its GPU, and more if it crosses a network.
constexpr double events_a_step = 1.5;

/// The part of a call that is simulated, summed over the runs of each shortcut.
struct Extent {
  double ranks;
  double peers;  // the ranks that a ring or an all-to-all is run for
  double shares;
  double rounds;
  double calls;
};

/// What one rank does for each round of a share.
double steps_a_round(const Problem& problem, double peers) {
  const Collective collective = problem.call.collective;
  const Choice& choice = problem.choice;
  switch (choice.algorithm) {
    case Algorithm::ring:
      if (has_root(collective)) return 1;
      return peers * (collective == Collective::all_reduce ? 2 : 1) *
             (choice.protocol == Protocol::simple ? 2 : 1);
    case Algorithm::p2p: return has_blocks(collective) && !has_root(collective) ? 2 * peers : 2;
    case Algorithm::pat:
      return 2 * (std::log2(peers) + peers * std::min(1.0, ratio(choice.shares.front(), choice.chunk)));
    case Algorithm::tree: return 2;
    default: return is_what_if(choice.algorithm) ? peers : 4;
  }
}

void shrink_channels(const Problem& problem, Extent& extent) {
  if (problem.choice.algorithm != Algorithm::nvls_tree || extent.ranks < 64 || problem.rounds() < 2) return;
  extent.shares = std::min(extent.shares, problem.rounds() >= problem.rounds_to_fill() ? 3.0 : 8.0);
}

void shrink_alike(const Problem& problem, int period, Extent& extent) {
  const Layout& layout = problem.layout;
  const double per_machine = layout.ranks_per_machine();
  const Symmetry symmetry = symmetry_of(problem.call, problem.choice);
  if (const std::optional<int> repeat = problem.machines_in_a_repeat())
    extent.ranks = extent.peers =
        std::min(extent.peers, samples * std::max(*repeat, 2 * period) * per_machine);
  if (symmetry == Symmetry::shift) extent.ranks = std::min(extent.ranks, period * per_machine);
  if (symmetry != Symmetry::tree || layout.machines != layout.nodes()) return;
  const bool by_one_spine = layout.machines > 32 && problem.rounds() >= 2 * problem.rounds_to_fill();
  const double machines = by_one_spine ? std::log2(layout.machines) : machines_of_a_folded_tree;
  extent.ranks = std::min(extent.ranks, machines * per_machine);
}

void shrink_unlike(const System& system, const Problem& problem, Extent& extent) {
  const std::optional<int> repeat = problem.machines_in_a_repeat();
  const bool thins = repeat && system.has_all_ranks() && !system.cluster().loopback &&
                     (problem.choice.algorithm == Algorithm::ring || !system.cluster().fabric);
  Extent thinned = extent;
  if (thins) {
    const int unit = std::max({Thinning(system, std::nullopt).fewest_machines(), *repeat, 4});
    if (samples * unit < problem.layout.machines) {
      // The work of n to 8n ranks, each with as many peers: the pace settles later than on alike nodes.
      thinned.ranks = 15.0 * unit * problem.layout.ranks_per_machine();
      thinned.peers = 6.0 * unit * problem.layout.ranks_per_machine();
    }
  }
  const bool can_cut =
      problem.is_closed_ring() && (system.job().iterations >= 10 || system.scenario().workload);
  if (can_cut && extent.peers > samples * shortest_ring) {
    extent.peers = samples * shortest_ring;
    extent.calls = std::min(extent.calls, 2.0);
  }
  if (thinned.ranks * thinned.peers < extent.ranks * extent.peers) extent = thinned;
}

/// Each stream is wired once, and events take longer once the streams outgrow the processor's caches.
WorkTime time_to_simulate(double events, double streams) {
  constexpr std::chrono::microseconds wiring(10);
  constexpr std::chrono::nanoseconds event(200);
  return streams * wiring + events * event * std::clamp(2 * std::log10(streams) - 5, 1.0, 8.0);
}

/// `copies` is the number of communicators that make the call at once.
Forecast forecast_choice(const System& system, const Call& call, const Choice& choice, double copies,
                         bool exact) {
  const Problem problem{system.layout(), call, choice};
  if (choice.shares.empty()) return {};
  const double ranks = problem.layout.ranks();
  const auto rounds = ceil_div(std::ranges::max(choice.shares), round_size(problem.layout, call, choice));
  Extent extent{ranks, ranks, static_cast<double>(choice.shares.size()), static_cast<double>(rounds),
                static_cast<double>(system.job().iterations)};
  Forecast forecast{.seeds = count_seeds(system)};
  if (!exact) {
    const Repetition repetition = find_repetition(system, call, choice);
    forecast.obstacle = repetition.obstacle;
    const bool patient = !repetition.period && symmetry_of(call, choice) == Symmetry::tree;
    extent.rounds =
        std::min(extent.rounds, samples * (patient ? 2 : 1) * static_cast<double>(problem.rounds_to_fill()));
    extent.calls = std::min(extent.calls, calls_to_settle);
    if (repetition.period || !system.cluster().fabric) shrink_channels(problem, extent);
    if (repetition.period) {
      shrink_alike(problem, *repetition.period, extent);
      copies = 1;
    } else {
      shrink_unlike(system, problem, extent);
    }
  }
  const double channels = copies * extent.ranks * extent.shares;
  const double events =
      channels * steps_a_round(problem, extent.peers) * extent.rounds * extent.calls * events_a_step;
  forecast.longest =
      time_to_simulate(events, channels * (takes_peers_in_turn(choice.algorithm) ? extent.peers : 2));
  forecast.events = events * forecast.seeds;
  forecast.total = forecast.longest * forecast.seeds;
  forecast.with_shortcuts =
      exact ? forecast_choice(system, call, choice, copies, false).total : forecast.total;
  return forecast;
}

Forecast forecast_call(const System& system, const Call& call, double copies, bool exact) {
  const Plan plan = system.plan().judged_by(nullptr);
  Forecast sum = forecast_choice(system, call, plan.choose(call), copies, exact);
  for (const Candidate& rival : contenders(plan, call))
    sum += forecast_choice(system, call, plan.choose(call, rival.algorithm, rival.protocol), 1, false);
  return sum;
}

/// Collectives that overlap are simulated once more, together. That is left out unless it is exact, when
/// every run of each is simulated, one after another.
Forecast forecast_step(const System& system, bool exact) {
  const Workload& workload = *system.scenario().workload;
  std::vector<int> runs(workload.operations.size());
  for (const Task& task : workload.tasks) ++runs[task.operation];
  std::map<int, Division> divisions;
  std::set<std::tuple<int, Collective, Bytes>> seen;
  Forecast sum;
  Warnings given_by_the_run;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto& [group, call] = std::tie(workload.operations[i].group, workload.operations[i].call);
    if (!call) continue;
    const bool is_new = seen.emplace(group, call->collective, call->size).second;
    if (!is_new && !exact) continue;
    const RankSets& members = workload.groups[group].members;
    const Division& division =
        divisions.try_emplace(group, system.scenario(), members, group, fastest_on, given_by_the_run)
            .first->second;
    const Forecast one = forecast_call(system.with_subsets({division.subset(0)}, /*regular=*/true), *call,
                                       static_cast<double>(members.size()), exact);
    Forecast all = one.times(exact ? runs[i] + (is_new ? 1 : 0) : 1);
    all.with_shortcuts = is_new ? one.with_shortcuts : WorkTime();
    sum += all;
  }
  if (exact) sum.longest = sum.total / sum.seeds;
  return sum;
}

}  // namespace

Forecast& Forecast::operator+=(const Forecast& other) {
  events += other.events;
  total += other.total;
  with_shortcuts += other.with_shortcuts;
  if (other.longest > longest)
    std::tie(longest, obstacle, seeds) = std::tie(other.longest, other.obstacle, other.seeds);
  return *this;
}

Forecast Forecast::times(double count) const {
  return {events * count, total * count, longest, with_shortcuts * count, obstacle, seeds};
}

Forecast forecast_calls(const System& system, std::span<const Call> calls, bool exact) {
  const auto copies = static_cast<double>(std::max<std::size_t>(system.scenario().split.size(), 1));
  Forecast sum;
  for (const Call& call : calls) sum += forecast_call(system, call, copies, exact);
  return sum;
}

Forecast forecast_scenario(const System& system, bool exact) {
  const Scenario& scenario = system.scenario();
  if (scenario.startup) return {};
  if (!scenario.workload) return forecast_calls(system, scenario.calls, exact);
  try {
    return forecast_step(system, exact);
  } catch (const InputError&) {
    return {};  // The step is refused too, and names the operation.
  }
}

}  // namespace collsim::inline reduce

#include "sim/reduce/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "model/scenario/workload/workload.hpp"
#include "sim/reduce/choose.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/reduce/run.hpp"

namespace collsim::inline reduce {
namespace {

/// The samples after which growth is usually steady. That of a thinned job settles later.
constexpr int usual_samples = 3;
constexpr int samples_when_thinned = 4;
/// The calls of a loop that show its period. A ring that is cut takes two.
constexpr int calls_to_settle = 4;
/// A schedule's step takes one event on its GPU, and more if it crosses a network.
constexpr double events_a_step = 1.5;

/// Each lane is wired once, and events take longer once the lanes outgrow the processor's caches.
WorkTime time_to_simulate(double events, double lanes) {
  constexpr std::chrono::microseconds wiring(10);
  constexpr std::chrono::nanoseconds event(200);
  return lanes * wiring + events * event * std::clamp(2 * std::log10(lanes) - 5, 1.0, 8.0);
}

Forecast price_simulation(const ReducedCall& call, const Problem& problem) {
  const Outline outline = problem.outline();
  const int all = problem.layout.ranks();
  const std::optional<int>& cut = problem.folding.ring_length();
  const double ranks = static_cast<double>(call.system.communicators()) * problem.folding.count_ranks(all);
  double rounds = 0;
  for (const Bytes share : problem.choice.shares)
    rounds += static_cast<double>(ceil_div(share, outline.round));
  int calls = count_iterations(call.system);
  if (call.reduction.fewer_iterations) calls = std::min(calls, cut ? 2 : calls_to_settle);
  const double events =
      ranks * rounds * outline.steps_a_round * cut.value_or(all) / all * calls * events_a_step;
  return {events, time_to_simulate(events, ranks * static_cast<double>(outline.lanes_a_rank))};
}

/// For each of the fabric's seeds.
Forecast price(ReducedCall call) {
  if (call.whole.choice.shares.empty()) return {};
  Reduction& reduction = call.reduction;
  Forecast sum{.obstacle = reduction.obstacle, .seeds = count_seeds(call.system)};
  const auto add = [&](const SampleJob& sample) {
    for (const std::int64_t rounds : call.rounds(sample.problem).lengths(usual_samples))
      sum += price_simulation(call, sample.problem.with_rounds(rounds));
  };
  const bool thinned = reduction.smaller_jobs && reduction.smaller_jobs->thinning;
  if (thinned) {
    // Planning a thinned job takes time, and as many machines like the first are as much work to simulate.
    reduction.smaller_jobs->thinning.reset();
    if (!call.whole.layout.runs.empty()) call.whole.layout.runs.resize(1);
  }
  for (const std::int64_t length : call.lengths().lengths(thinned ? samples_when_thinned : usual_samples))
    add(call.sample(length));
  if (reduction.lower_tree) {
    add(call.lower_tree(Reduction::TreePaths::none));
    add(call.lower_tree(reduction.tree_paths));
  }
  sum.longest = sum.with_shortcuts = sum.total;
  return sum.times(sum.seeds);
}

/// On all of the group's communicators, or with no group on the system's own.
Forecast forecast_call(const System& job, const CommunicatorGroup* group, const Call& call, bool exact) {
  const auto by_estimate = [&](const Plan& plan) { return plan.judged_by(nullptr).choose(call); };
  const System first = group != nullptr ? job.with_subsets({group->subset(0)}, /*regular=*/true) : job;
  Forecast sum;
  for (const ReducedCall& part : group != nullptr
                                     ? reduce_group_call(job, *group, call, by_estimate, exact)
                                     : std::vector{reduce_call(job, call, by_estimate(job.plan()), exact)})
    sum += price(part);
  const Plan plan = first.plan().judged_by(nullptr);
  for (const Candidate& rival : contenders(plan, call))
    sum +=
        price(reduce_call(first, call, plan.choose(call, rival.algorithm, rival.protocol), /*exact=*/false));
  if (exact) sum.with_shortcuts = forecast_call(job, group, call, /*exact=*/false).total;
  return sum;
}

/// Collectives that overlap are simulated once more, together. That is left out unless it is exact, when
/// every run of each is simulated, one after another.
Forecast forecast_training_step(const System& system, bool exact) {
  const Workload& workload = *system.scenario().workload;
  std::vector<int> runs(workload.operations.size());
  for (const Task& task : workload.tasks) ++runs[task.operation];
  std::map<int, CommunicatorGroup> groups;
  std::set<std::tuple<int, Collective, Bytes>> seen;
  Forecast sum;
  Warnings given_by_the_run;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto& [group, call] = std::tie(workload.operations[i].group, workload.operations[i].call);
    if (!call) continue;
    const bool is_new = seen.emplace(group, call->collective, call->size).second;
    if (!is_new && !exact) continue;
    const RankSets& members = workload.groups[group].members;
    const auto planned =
        groups.try_emplace(group, system.scenario(), members, group, fastest_on, given_by_the_run);
    const Forecast one = forecast_call(system, &planned.first->second, *call, exact);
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
  Forecast sum;
  for (const Call& call : calls) sum += forecast_call(system, system.split(), call, exact);
  return sum;
}

Forecast forecast_scenario(const System& system, bool exact) {
  const Scenario& scenario = system.scenario();
  if (scenario.startup) return {};
  if (!scenario.workload) return forecast_calls(system, scenario.calls, exact);
  try {
    return forecast_training_step(system, exact);
  } catch (const CannotRun&) {
    return {};  // The training step is refused too, and names the operation.
  }
}

}  // namespace collsim::inline reduce

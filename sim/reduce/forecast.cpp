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

/// The samples after which growth is usually steady.
constexpr int usual_samples = 3;
/// The calls of a loop that show its period.
constexpr int calls_to_settle = 3;
/// Wiring a lane is as much work as so many of its steps.
constexpr double steps_to_wire = 15;
/// A schedule's step takes two events on its GPU, and more if it crosses a network.
constexpr double events_a_step = 3;
constexpr std::chrono::nanoseconds time_of_a_step(300);

/// What the event engine has to do.
struct Work {
  double steps = 0;
  double lanes = 0;
};

std::vector<Work> list_simulations(const ReducedCall& call) {
  std::vector<Work> simulations;
  if (call.whole.choice.shares.empty() || call.reduction.exchange || call.reduction.link_sums)
    return simulations;
  const auto add = [&](const Problem& problem, int calls) {
    const Outline outline = problem.outline();
    const double ranks = static_cast<double>(call.system.communicators()) *
                         problem.folding.count_ranks(problem.layout.ranks());
    double rounds = 0;
    for (const Bytes share : problem.choice.shares)
      rounds += static_cast<double>(ceil_div(share, outline.round));
    simulations.push_back(
        {ranks * rounds * outline.steps_a_round * calls, ranks * static_cast<double>(outline.lanes_a_rank)});
  };
  if (call.reduction.sample) {
    for (const Problem& problem : sample_problems(call.system, call.whole, *call.reduction.sample))
      add(problem, count_sample_calls(call.system, problem));
    return simulations;
  }
  const int iterations = call.whole.call.moe ? 1 : count_iterations(call.system);
  for (const std::int64_t length : call.lengths().lengths(usual_samples)) {
    const Problem longest = call.simulated(length);
    for (const std::int64_t count : call.rounds(longest).lengths(usual_samples))
      add(longest.with_rounds(count),
          call.reduction.fewer_iterations ? std::min(iterations, calls_to_settle) : iterations);
  }
  return simulations;
}

/// For each of the fabric's seeds.
Forecast price(const ReducedCall& call) {
  constexpr std::chrono::nanoseconds stage_of_recurrence(200);
  constexpr std::chrono::microseconds sums_of_a_rank(15);
  Forecast sum{.obstacle = call.reduction.obstacle, .seeds = count_seeds(call.system)};
  for (const Work& work : list_simulations(call)) {
    sum.events += work.steps * events_a_step;
    // Steps take longer once the lanes outgrow the processor's caches.
    sum.total += time_of_a_step * (work.lanes * steps_to_wire +
                                   work.steps * std::clamp(2 * std::log10(work.lanes) - 5, 1.0, 8.0));
  }
  const WorkTime for_all_draws = call.reduction.sample ? sum.total : WorkTime();
  if (call.reduction.sample) {
    sum.total += stage_of_recurrence * static_cast<double>(call.system.communicators()) *
                 call.whole.layout.ranks() * call.whole.outline().lanes_a_rank;
  }
  if (call.reduction.link_sums)
    sum.total +=
        sums_of_a_rank * static_cast<double>(call.system.communicators()) * call.whole.layout.ranks();
  if (const std::optional<Exchange>& exchange = call.reduction.exchange) {
    sum.total += exchange->work;
    sum.events += exchange->events;
  }
  if (ranks_draws(call.system)) sum.spread = (sum.total - for_all_draws) * 2;
  sum.longest = sum.with_shortcuts = sum.total;
  return sum.times(sum.seeds);
}

/// On all of the group's communicators, or with no group on the system's own.
Forecast forecast_call(const System& job, const CommunicatorGroup* group, const Call& call, bool exact) {
  const auto by_estimate = [&](const Plan& plan) { return plan.judged_by(nullptr).choose(call); };
  const System first = group != nullptr ? job.with_subsets({group->subset(0)}, /*regular=*/true) : job;
  Forecast sum;
  for (const ReducedCall& part : group != nullptr
                                     ? reduce_group_call(job, *group, call, by_estimate, {exact})
                                     : std::vector{reduce_call(job, call, by_estimate(job.plan()), {exact})})
    sum += price(part);
  const Plan plan = first.plan().judged_by(nullptr);
  for (const Candidate& rival : contenders(plan, call))
    sum += price(reduce_call(first, call, plan.choose(call, rival.algorithm, rival.protocol), {}));
  if (exact) sum.with_shortcuts = forecast_call(job, group, call, /*exact=*/false).total;
  return sum;
}

/// Which collectives overlap is not known before they are timed, so this is the most that overlaps can take.
Forecast forecast_overlaps(const System& system, const std::vector<GroupCall>& calls,
                           const std::vector<int>& runs) {
  std::set<int> all;
  for (int call = 0; call < std::ssize(calls); ++call) all.insert(call);
  const std::optional<int> period = period_of_overlap(system, calls, all);
  double steps = 0;
  for (const int call : all) steps += runs[call] * count_overlap_steps(system, calls[call], period);
  steps = std::min(steps, effort_for_overlaps(SimulationOptions().effort));
  const WorkTime work = time_of_a_step * steps;
  const Forecast one{.events = steps * events_a_step,
                     .total = work,
                     .longest = work,
                     .with_shortcuts = work,
                     .seeds = count_seeds(system),
                     .spread = ranks_draws(system) ? work * 2 : WorkTime()};
  return one.times(one.seeds);
}

/// Collectives that overlap are simulated once more, together. If it is exact, every run of each is, one
/// after another.
Forecast forecast_training_step(const System& system, bool exact) {
  const Workload& workload = *system.scenario().workload;
  const std::vector<int> runs = workload.count_runs();
  std::map<int, CommunicatorGroup> groups;
  std::vector<GroupCall> calls;
  Forecast sum;
  Warnings given_by_the_run;
  for (const WorkloadCall& made : workload.calls) {
    const CommunicatorGroup& planned =
        groups
            .try_emplace(made.group, system.scenario(), workload.groups[made.group].members, made.group,
                         fastest_on, given_by_the_run)
            .first->second;
    const Forecast one = forecast_call(system, &planned, made.call, exact);
    Forecast all = one.times(exact ? runs[calls.size()] + 1 : 1);
    all.with_shortcuts = one.with_shortcuts;
    sum += all;
    calls.push_back({&planned, made.call, planned.subset(0)->plan.judged_by(nullptr).choose(made.call)});
  }
  std::set<std::string_view> streams;
  for (const Operation& operation : workload.operations) {
    if (operation.call) streams.insert(operation.stream);
  }
  if (exact) {
    sum.longest = sum.total / sum.seeds;
  } else if ((streams.size() > 1 || workload.timelines.size() > 1) && groups.size() > 1) {
    sum += forecast_overlaps(system, calls, runs);
  }
  return sum;
}

}  // namespace

double count_steps(const ReducedCall& call) {
  double steps = 0;
  for (const Work& work : list_simulations(call)) steps += work.steps + work.lanes * steps_to_wire;
  return steps;
}

Forecast& Forecast::operator+=(const Forecast& other) {
  events += other.events;
  total += other.total;
  spread += other.spread;
  with_shortcuts += other.with_shortcuts;
  if (other.longest > longest)
    std::tie(longest, obstacle, seeds) = std::tie(other.longest, other.obstacle, other.seeds);
  return *this;
}

Forecast Forecast::times(double count) const {
  return {events * count, total * count, longest, with_shortcuts * count, obstacle, seeds, spread * count};
}

Forecast Forecast::with_spread() const {
  if (spread == WorkTime()) return *this;
  const double growth = 1 + spread / total;
  Forecast all = times(growth);
  all.longest *= growth;  // One thread runs a call's draws.
  all.spread = {};
  return all;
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

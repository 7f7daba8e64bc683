#include "sim/step/step.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "model/base/parallel.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/draws.hpp"
#include "sim/reduce/predict.hpp"
#include "sim/step/planned_calls.hpp"
#include "sim/step/replay.hpp"
#include "sim/step/sharing/by_events.hpp"
#include "sim/step/sharing/by_shares.hpp"

namespace collsim::inline step {
namespace {

using Calls = std::span<const GroupCall>;

/// The step with one draw of ECMP.
struct TimedStep {
  std::vector<Timing> alone;  // by call
  std::vector<TaskTimes> tasks;
  Time time;
  bool calls_meet = false;
  int seed = 0;
  std::optional<SeedSpread> seeds;
  Stats stats;
};

/// Whether the event engine can afford the overlaps that fair shares have foreseen.
bool is_for_events(const System& system, Calls calls, const std::set<SharingByShares::Episode>& episodes,
                   double effort) {
  double steps = 0;
  for (const SharingByShares::Episode& episode : episodes) {
    std::set<int> overlapping;
    for (const auto& member : episode) overlapping.insert(member.first);
    const std::optional<int> period = period_of_overlap(system, calls, overlapping);
    for (const auto& member : episode) steps += count_overlap_steps(system, calls[member.first], period);
    if (steps > effort_for_overlaps(effort)) return false;
  }
  return true;
}

/// The event engine runs a call on all of its group at once, so it cannot follow a group whose communicators
/// go their own ways.
void time_tasks(const System& system, Calls calls, const SimulationOptions& options, TimedStep& step,
                Warnings& warnings) {
  SharingByShares shares(system, calls, step.alone, options);
  step.tasks = replay(system, calls, step.alone, {calls, step.alone, &shares, options.exact}, nullptr);
  step.calls_meet = !shares.episodes().empty();
  if (!step.calls_meet || options.rough) return;
  if (shares.splits_a_group() ||
      (!options.exact && !is_for_events(system, calls, shares.episodes(), options.effort))) {
    warnings.add(std::string("collectives that overlap ") +
                 (shares.splits_a_group() ? "do not start on all communicators of their groups at once"
                                          : "were too large to simulate together") +
                 ", so they were timed by fair shares of their links, which can be some percent off");
    return;
  }
  SharingByEvents events(system, calls, options);
  step.tasks =
      replay(system, calls, step.alone, {calls, step.alone, &events, options.exact}, options.progress);
  step.stats = events.stats();
}

TimedStep time_step(const System& system, Calls calls, const RunOptions& options, Warnings& warnings) {
  TimedStep step{.alone = std::vector<Timing>(calls.size()), .seed = system.seed()};
  parallel_for(calls.size(), options.jobs, [&](std::size_t i) {
    step.alone[i] = predict_together(system, *calls[i].group, calls[i].call, options);
  });
  time_tasks(system, calls, options, step, warnings);
  step.time = step_time(*system.scenario().workload, step.tasks);
  for (const Timing& timing : step.alone) step.stats += timing.stats;
  return step;
}

/// With the system's seed if that is stated, and otherwise with the typical one. A step has one draw for all
/// of its calls.
TimedStep time_typical_step(const System& system, Calls calls, const RunOptions& options,
                            Warnings& warnings) {
  const std::vector<int> runs = system.scenario().workload->count_runs();
  Draws draws(system);
  for (std::size_t i = 0; i < calls.size(); ++i)
    draws.add(calls[i].group, calls[i].call, calls[i].choice, runs[i], options);
  Warnings unwanted;
  RunOptions with_shortcuts = options;
  with_shortcuts.exact = false;
  const int seed = draws.typical(
      [&](const System& trial) { return time_step(trial, calls, with_shortcuts, unwanted).time; });
  TimedStep step = time_step(system.with_seed(seed), calls, options, warnings);
  if (!options.spread || !draws.differ()) return step;
  step.seeds = draws.spread({seed, step.time}, [&](int other) {
    const TimedStep extreme = time_step(system.with_seed(other), calls, options, unwanted);
    step.stats += extreme.stats;
    return extreme.time;
  });
  return step;
}

TimedStep time_median_step(const System& system, Calls calls, const RunOptions& options, Warnings& warnings) {
  const int seeds = count_seeds(system);
  std::vector<TimedStep> steps(seeds);
  std::vector<Warnings> found(seeds);
  RunOptions each = options;
  each.jobs = std::max(1, options.jobs / seeds);
  parallel_for(seeds, options.jobs, [&](std::size_t draw) {
    steps[draw] =
        time_typical_step(system.with_seed(system.seed() + static_cast<int>(draw)), calls, each, found[draw]);
  });
  std::vector<Time> times;
  Stats stats;
  for (int draw = 0; draw < seeds; ++draw) {
    times.push_back(steps[draw].time);
    stats += steps[draw].stats;
    warnings.add(found[draw]);
  }
  const SeedSpread spread = spread_of(system, times);
  TimedStep step = std::move(steps[spread.median.seed - system.seed()]);
  step.stats = stats;
  if (seeds > 1) step.seeds = spread;
  return step;
}

/// Each call as it runs alone, with its bottleneck.
std::vector<CallResult> results_alone(const System& system, Calls calls, const TimedStep& timed,
                                      const RunOptions& options) {
  std::vector<CallResult> results(calls.size());
  parallel_for(calls.size(), options.jobs, [&](std::size_t i) {
    results[i] = {calls[i].call, calls[i].choice};
    if (options.plan_only) return;
    results[i].timing = timed.alone[i];
    find_bottleneck(system, results[i], options, [&](const System& faster, const SimulationOptions& how) {
      return predict_together(faster, *calls[i].group, calls[i].call, how);
    });
  });
  return results;
}

/// `tasks` is empty for a step that was not timed.
std::vector<OperationTimes> sum_up_runs(const Workload& workload, std::span<const TaskTimes> tasks) {
  struct Sums {
    std::int64_t runs = 0;
    double stated_us = 0;
    double working_us = 0;
    int timeline = 0;
    int on_timeline = 0;
  };
  std::vector<Sums> sums(workload.operations.size());
  std::vector<OperationTimes> operations(sums.size());
  for (std::size_t i = 0; i < workload.tasks.size(); ++i) {
    const Task& task = workload.tasks[i];
    if (!task.operation) continue;
    const Time working = tasks.empty() ? Time() : tasks[i].end - tasks[i].working;
    Sums& sum = sums[*task.operation];
    sum = {sum.runs + 1, sum.stated_us + (workload.communicates(task) ? working : task.compute).us(),
           sum.working_us + working.us(), task.timeline,
           sum.timeline == task.timeline ? sum.on_timeline + 1 : 1};
    OperationTimes& operation = operations[*task.operation];
    operation.runs = std::max(operation.runs, sum.on_timeline);
    operation.by_itself = Time::from_us(sum.stated_us / static_cast<double>(sum.runs));
    operation.mean = Time::from_us(sum.working_us / static_cast<double>(sum.runs));
    operation.longest = std::max(operation.longest, working);
  }
  return operations;
}

}  // namespace

TrainingStepTimes run_step(const System& system, const RunOptions& options, Warnings& warnings) {
  const PlannedCalls planned(system.scenario(), options, warnings);
  const Calls calls = planned.calls();
  const Workload& workload = *system.scenario().workload;
  TimedStep timed = options.plan_only ? TimedStep() : time_median_step(system, calls, options, warnings);
  const System drawn = system.with_seed(timed.seed);

  TrainingStepTimes step{.workload = system.scenario().workload,
                         .timed = !options.plan_only,
                         .without_sharing = timed.time,
                         .runs = sum_up_runs(workload, timed.tasks),
                         .seeds = timed.seeds,
                         .seed = timed.seed,
                         .stats = timed.stats};
  const std::vector<CallResult> alone = results_alone(drawn, calls, timed, options);
  for (std::size_t i = 0; i < step.runs.size(); ++i) {
    const std::optional<int>& call = workload.operations[i].call;
    if (step.timed && workload.operations[i].work == Operation::Work::compute)
      step.slowing_of_compute +=
          (step.runs[i].mean - step.runs[i].by_itself) * step.runs[i].runs / workload.steps;
    if (!call) continue;
    step.runs[i].alone = alone[*call];
    if (!step.timed) continue;
    step.runs[i].by_itself = alone[*call].time();
    step.runs[i].communicator = calls[*call].group->subset(0);
  }
  if (!step.timed) return step;
  if (timed.calls_meet)
    step.without_sharing =
        step_time(workload, replay(drawn, calls, timed.alone, {calls, timed.alone, nullptr, false}, nullptr));
  static_cast<StepShares&>(step) = share_out(workload, timed.tasks);
  step.tasks = std::move(timed.tasks);
  return step;
}

Time time_of_step(const System& system, const RunOptions& options) {
  Warnings unwanted;
  const PlannedCalls planned(system.scenario(), options, unwanted);
  return time_median_step(system, planned.calls(), options, unwanted).time;
}

}  // namespace collsim::inline step

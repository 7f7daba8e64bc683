#include "sim/step/step.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "model/base/parallel.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/reduce/predict.hpp"
#include "sim/step/overlap_by_shares.hpp"
#include "sim/step/simulated_overlap.hpp"

namespace collsim::inline step {
namespace {

bool may_meet(const Timing& a, const Timing& b) {
  return std::ranges::any_of(shared_parts, [&](Limit kind) { return a.busiest[kind] && b.busiest[kind]; });
}

/// The different collectives of a workload, planned.
class PlannedCalls {
 public:
  PlannedCalls(const Scenario& scenario, const SimulationOptions& options, Warnings& warnings) {
    const Workload& workload = *scenario.workload;
    for (const Operation& operation : workload.operations) {
      call_of_.emplace_back();
      if (!operation.call) continue;
      const CommunicatorGroup& group =
          groups_
              .try_emplace(operation.group, scenario, workload.groups[operation.group].members,
                           operation.group, fastest_on, warnings)
              .first->second;
      const auto fields = [](const Call& c) {
        return std::tie(c.collective, c.size, c.type, c.op, c.root, c.strategy, c.traffic);
      };
      const auto same = std::ranges::find_if(calls_, [&](const GroupCall& known) {
        return known.group == &group && fields(known.call) == fields(*operation.call);
      });
      call_of_.back() = same - calls_.begin();
      if (same == calls_.end())
        calls_.push_back({&group, *operation.call, choose(group, operation, options)});
    }
  }

  const std::vector<GroupCall>& calls() const { return calls_; }
  const std::optional<int>& call_of(int operation) const { return call_of_[operation]; }

 private:
  static Choice choose(const CommunicatorGroup& group, const Operation& operation,
                       const SimulationOptions& options) {
    try {
      return group.subset(0)->plan.choose(*operation.call, options.stop());
    } catch (const CannotRun& error) {
      throw CannotRun(operation.where, error.what());
    }
  }

  std::map<int, CommunicatorGroup> groups_;  // by group
  std::vector<GroupCall> calls_;
  std::vector<std::optional<int>> call_of_;
};

/// Starts each task as soon as it may. A collective takes its time alone until another could meet it on a
/// link.
class Timeline {
 public:
  /// With no `overlap`, collectives never meet.
  Timeline(const System& system, const PlannedCalls& planned, const std::vector<Timing>& alone,
           Overlap* overlap, const SimulationOptions& options)
      : workload_(*system.scenario().workload),
        planned_(planned),
        alone_(alone),
        overlap_(overlap),
        exact_(options.exact),
        progress_(options.progress),
        times_(workload_.tasks.size()),
        followers_(workload_.tasks.size()) {
    for (const LateStart& late : system.job().late_starts) now_ = std::max(now_, late.delay);
    for (int task = 0; task < std::ssize(times_); ++task) {
      waits_.push_back(workload_.tasks[task].after.size());
      for (const int before : workload_.tasks[task].after) followers_[before].push_back(task);
      if (waits_.back() == 0) ready_.insert(task);
    }
  }

  std::vector<Interval> run() {
    if (progress_ != nullptr) progress_->total += static_cast<int>(times_.size());
    do {
      while (end_next(now_)) {
      }
      for (const int task : std::exchange(ready_, {})) start(task);
    } while (end_next(Time::never()));
    return std::move(times_);
  }

 private:
  const std::optional<int>& call_of(int task) const {
    return planned_.call_of(workload_.tasks[task].operation);
  }

  void start(int task) {
    const std::optional<int>& call = call_of(task);
    times_[task] = {now_, now_ + (call ? alone_[*call].time
                                       : workload_.operations[workload_.tasks[task].operation].compute)};
    bool alone = !call || !exact_;
    if (call && overlap_ != nullptr) {
      for (const int other : communicating_) {
        if (!may_meet(alone_[*call], alone_[*call_of(other)])) continue;
        alone = false;
        if (foreseen_.erase({times_[other].end, other}) > 0)
          overlap_->add(other, *call_of(other), times_[other].start);
      }
      communicating_.insert(task);
    }
    if (alone) {
      foreseen_.emplace(times_[task].end, task);
    } else {
      overlap_->add(task, *call, now_);
    }
  }

  /// Ends the task that ends next, if there is one by `horizon`.
  bool end_next(Time horizon) {
    const bool has_foreseen = !foreseen_.empty() && foreseen_.begin()->first <= horizon;
    std::optional<Overlap::End> end;
    if (overlap_ != nullptr) end = overlap_->take_next_end(has_foreseen ? foreseen_.begin()->first : horizon);
    if (!end && !has_foreseen) return false;
    if (!end) {
      const auto [at, task] = foreseen_.extract(foreseen_.begin()).value();
      end = {task, at};
    }
    // A call that was foreseen to run until now may turn out, once simulated, to have ended just before.
    times_[end->task].end = now_ = std::max(now_, end->at);
    communicating_.erase(end->task);
    if (progress_ != nullptr) ++progress_->done;
    for (const int follower : followers_[end->task]) {
      if (--waits_[follower] == 0) ready_.insert(follower);
    }
    return true;
  }

  const Workload& workload_;
  const PlannedCalls& planned_;
  const std::vector<Timing>& alone_;
  Overlap* overlap_;
  bool exact_;
  Progress* progress_;
  Time now_;
  std::vector<Interval> times_;
  std::vector<std::vector<int>> followers_;
  std::vector<std::size_t> waits_;
  std::set<int> ready_;
  std::set<std::pair<Time, int>> foreseen_;  // running tasks whose ends are known
  std::set<int> communicating_;
};

Time end_of(const std::vector<Interval>& tasks) { return std::ranges::max(tasks, {}, &Interval::end).end; }

/// Fills in what follows from the tasks' intervals.
void add_up(TrainingStepTimes& step) {
  const Workload& workload = *step.workload;
  std::map<Time, std::vector<std::pair<int, int>>>
      changes;  // an operation, and 1 for a start or -1 for an end
  for (std::size_t task = 0; task < step.tasks.size(); ++task) {
    const Interval& interval = step.tasks[task];
    const int index = workload.tasks[task].operation;
    step.operations[index].total += interval.length();
    step.operations[index].longest = std::max(step.operations[index].longest, interval.length());
    changes[interval.start].emplace_back(index, 1);
    changes[interval.end].emplace_back(index, -1);
  }
  int computing = 0;
  std::map<int, int> communicating;  // by operation
  for (const auto& [at, list] : changes) {
    const Time length = at - std::exchange(step.time, at);
    if (computing > 0) step.compute += length;
    if (!communicating.empty()) step.communication += length;
    if (!communicating.empty() && computing == 0) {
      step.exposed += length;
      for (const auto& entry : communicating)
        step.operations[entry.first].exposed += length / std::ssize(communicating);
    }
    for (const auto& [index, change] : list) {
      if (!workload.operations[index].call) {
        computing += change;
      } else if ((communicating[index] += change) == 0) {
        communicating.erase(index);
      }
    }
  }
}

TrainingStepTimes list_choices(const Scenario& scenario, const PlannedCalls& planned) {
  TrainingStepTimes step{scenario.workload};
  step.operations.resize(step.workload->operations.size());
  for (const Task& task : step.workload->tasks) ++step.operations[task.operation].runs;
  for (int index = 0; index < std::ssize(step.operations); ++index) {
    if (const std::optional<int>& call = planned.call_of(index))
      step.operations[index].alone = {planned.calls()[*call].call, planned.calls()[*call].choice};
  }
  return step;
}

/// Whether the event engine can afford the overlaps that fair shares have foreseen.
bool is_for_events(const System& system, std::span<const GroupCall> calls,
                   const std::set<OverlapByShares::Episode>& episodes, double effort) {
  double steps = 0;
  for (const OverlapByShares::Episode& episode : episodes) {
    std::set<int> overlapping;
    for (const auto& member : episode) overlapping.insert(member.first);
    const std::optional<int> period = period_of_overlap(system, calls, overlapping);
    for (const auto& member : episode) steps += count_overlap_steps(system, calls[member.first], period);
    if (steps > effort_for_overlaps(effort)) return false;
  }
  return true;
}

void time_tasks(const System& system, const PlannedCalls& planned, const std::vector<Timing>& alone,
                const SimulationOptions& options, TrainingStepTimes& step, Warnings& warnings) {
  if (!options.exact) {
    OverlapByShares shares(system, planned.calls(), alone, options);
    step.tasks = Timeline(system, planned, alone, &shares, {}).run();
    if (!is_for_events(system, planned.calls(), shares.episodes(), options.effort)) {
      warnings.add(
          "collectives that overlap were too large to simulate together, so they were timed by fair "
          "shares of their links, which can be some percent off");
      return;
    }
  }
  SimulatedOverlap overlap(system, planned.calls(), options);
  step.tasks = Timeline(system, planned, alone, &overlap, options).run();
  step.stats = overlap.stats();
}

TrainingStepTimes time_step(const System& system, const PlannedCalls& planned, const RunOptions& options,
                            Warnings& warnings) {
  const std::vector<GroupCall>& calls = planned.calls();
  std::vector<Timing> alone(calls.size());
  parallel_for(calls.size(), options.jobs, [&](std::size_t i) {
    alone[i] = predict_together(system, *calls[i].group, calls[i].call, options);
  });

  TrainingStepTimes step = list_choices(system.scenario(), planned);
  step.timed = true;
  time_tasks(system, planned, alone, options, step, warnings);
  step.without_sharing = end_of(Timeline(system, planned, alone, nullptr, {}).run());
  add_up(step);
  for (const Timing& timing : alone) step.stats += timing.stats;
  for (int index = 0; index < std::ssize(step.operations); ++index) {
    const std::optional<int>& call = planned.call_of(index);
    if (!call) continue;
    CallResult& result = step.operations[index].alone.value();
    result.timing = alone[*call];
    step.operations[index].communicator = calls[*call].group->subset(0);
  }
  return step;
}

/// With the system's seed if that is stated, and otherwise with the typical one. A step has one draw for all
/// of its calls.
TrainingStepTimes time_typical_step(const System& system, const PlannedCalls& planned,
                                    const RunOptions& options, Warnings& warnings) {
  const std::vector<GroupCall>& calls = planned.calls();
  std::vector<int> runs(calls.size());
  for (const Task& task : system.scenario().workload->tasks) {
    if (const std::optional<int>& call = planned.call_of(task.operation)) ++runs[*call];
  }
  Draws draws(system);
  for (std::size_t i = 0; i < calls.size(); ++i)
    draws.add(calls[i].group, calls[i].call, calls[i].choice, runs[i], options);
  Warnings unwanted;
  RunOptions with_shortcuts = options;
  with_shortcuts.exact = false;
  const int seed = draws.typical(
      [&](const System& trial) { return time_step(trial, planned, with_shortcuts, unwanted).time; });
  TrainingStepTimes step = time_step(system.with_seed(seed), planned, options, warnings);
  step.seed = seed;
  if (!options.spread || !draws.differ()) return step;
  step.seeds = draws.spread({seed, step.time}, [&](int other) {
    const TrainingStepTimes extreme = time_step(system.with_seed(other), planned, options, unwanted);
    step.stats += extreme.stats;
    return extreme.time;
  });
  return step;
}

TrainingStepTimes time_median_step(const System& system, const PlannedCalls& planned,
                                   const RunOptions& options, Warnings& warnings) {
  const int seeds = count_seeds(system);
  std::vector<TrainingStepTimes> steps(seeds);
  std::vector<Warnings> found(seeds);
  RunOptions each = options;
  each.jobs = std::max(1, options.jobs / seeds);
  parallel_for(seeds, options.jobs, [&](std::size_t draw) {
    steps[draw] = time_typical_step(system.with_seed(system.seed() + static_cast<int>(draw)), planned, each,
                                    found[draw]);
  });
  std::vector<Time> times;
  Stats stats;
  for (int draw = 0; draw < seeds; ++draw) {
    times.push_back(steps[draw].time);
    stats += steps[draw].stats;
    warnings.add(found[draw]);
  }
  const SeedSpread spread = spread_of(system, times);
  TrainingStepTimes step = std::move(steps[spread.median.seed - system.seed()]);
  step.stats = stats;
  if (seeds > 1) step.seeds = spread;
  return step;
}

/// Each collective's, as it runs alone.
void add_bottlenecks(const System& system, const PlannedCalls& planned, const RunOptions& options,
                     TrainingStepTimes& step) {
  const std::vector<GroupCall>& calls = planned.calls();
  std::vector<std::vector<CallResult*>> results(calls.size());
  for (int index = 0; index < std::ssize(step.operations); ++index) {
    if (const std::optional<int>& call = planned.call_of(index))
      results[*call].push_back(&step.operations[index].alone.value());
  }
  parallel_for(calls.size(), options.jobs, [&](std::size_t i) {
    CallResult& first = *results[i].front();
    find_bottleneck(system, first, options, [&](const System& faster, const SimulationOptions& how) {
      return predict_together(faster, *calls[i].group, calls[i].call, how);
    });
    for (CallResult* same : std::span(results[i]).subspan(1)) same->timing = first.timing;
  });
}

}  // namespace

TrainingStepTimes run_step(const System& system, const RunOptions& options, Warnings& warnings) {
  const PlannedCalls planned(system.scenario(), options, warnings);
  if (options.plan_only) return list_choices(system.scenario(), planned);
  TrainingStepTimes step = time_median_step(system, planned, options, warnings);
  add_bottlenecks(system.with_seed(step.seed), planned, options, step);
  return step;
}

Time time_of_step(const System& system, const RunOptions& options) {
  Warnings unwanted;
  return time_median_step(system, PlannedCalls(system.scenario(), options, unwanted), options, unwanted).time;
}

}  // namespace collsim::inline step

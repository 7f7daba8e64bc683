#include "sim/step/task_times.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace collsim::inline step {
namespace {

/// A task begins or ceases to do something.
struct Change {
  enum class Of { compute, transfer, waiting };

  Time at;
  Of of;
  int operation;
  int count;  // 1 or -1
};

std::vector<Change> list_changes(const Workload& workload, std::span<const TaskTimes> tasks,
                                 std::size_t first, std::size_t last) {
  std::vector<Change> changes;
  for (std::size_t index = first; index < last; ++index) {
    const Task& task = workload.tasks[index];
    const auto add = [&](Change::Of of, Time from, Time to) {
      from = std::max(from, Time());
      if (!task.operation || to <= from) return;
      changes.push_back({from, of, *task.operation, 1});
      changes.push_back({to, of, *task.operation, -1});
    };
    const TaskTimes& times = tasks[index];
    add(Change::Of::waiting, times.start, times.working);
    add(workload.communicates(task) ? Change::Of::transfer : Change::Of::compute, times.working, times.end);
  }
  std::ranges::sort(changes, {}, &Change::at);
  return changes;
}

/// Of all steps. Each operation gains `weight` times its parts.
TimeShares share_timeline(std::span<const Change> changes, Time end, double weight,
                          std::vector<OperationShares>& operations) {
  TimeShares shares;
  std::array<std::map<int, int>, 3> running;  // by what they do, and by operation
  const auto& [computing, transferring, waiting] = running;
  const auto deal_out = [&](const std::map<int, int>& among, Time OperationShares::*part, Time length) {
    for (const auto& entry : among)
      operations[entry.first].*part += length.scaled(weight) / std::ssize(among);
  };
  Time now;
  for (const Change& change : changes) {
    const Time length = change.at - std::exchange(now, change.at);
    if (!transferring.empty()) shares.communication += length;
    if (!computing.empty()) {
      shares.compute += length;
    } else if (!transferring.empty()) {
      shares.exposed += length;
      deal_out(transferring, &OperationShares::exposed, length);
    } else if (!waiting.empty()) {
      shares.waiting += length;
      deal_out(waiting, &OperationShares::waiting, length);
    }
    std::map<int, int>& alike = running[static_cast<std::size_t>(change.of)];
    if ((alike[change.operation] += change.count) == 0) alike.erase(change.operation);
  }
  shares.idle = end - shares.compute - shares.exposed - shares.waiting;
  return shares;
}

/// Ranks that make no call would only dilute the figures of those that do.
std::vector<double> weigh_timelines(const Workload& workload) {
  std::vector<bool> counts(workload.timelines.size(), workload.meetings.empty());
  for (const Meeting& meeting : workload.meetings) {
    for (const int task : meeting.tasks) counts[workload.tasks[task].timeline] = true;
  }
  std::vector<double> weights(counts.size());
  double sum = 0;
  for (std::size_t i = 0; i < counts.size(); ++i)
    sum += weights[i] = counts[i] ? static_cast<double>(workload.timelines[i].ranks.size()) : 0;
  for (double& weight : weights) weight /= std::max(sum, 1.0);
  return weights;
}

void add_critical_path(const Workload& workload, std::span<const TaskTimes> tasks, StepShares& shares) {
  std::optional<int> task = std::ranges::max_element(tasks, {}, &TaskTimes::end) - tasks.begin();
  shares.critical_on_host = shares.time;
  std::vector<Time> by_timeline(workload.timelines.size());
  for (Time reached = tasks[*task].end; task && reached > Time(); task = tasks[*task].held_by) {
    const TaskTimes& times = tasks[*task];
    const Time until = std::min(reached, times.end);
    const Time before = std::exchange(reached, std::clamp(times.working, Time(), std::max(until, Time())));
    by_timeline[workload.tasks[*task].timeline] += before - reached;
    if (const std::optional<int>& operation = workload.tasks[*task].operation; operation && until > reached) {
      shares.operations[*operation].critical += (until - reached) / workload.steps;
      shares.critical_on_host -= (until - reached) / workload.steps;
    }
  }
  shares.pacing_timeline = static_cast<int>(std::ranges::max_element(by_timeline) - by_timeline.begin());
}

}  // namespace

TimeShares TimeShares::scaled(double factor) const {
  return {compute.scaled(factor), communication.scaled(factor), exposed.scaled(factor),
          waiting.scaled(factor), idle.scaled(factor)};
}

TimeShares& TimeShares::operator+=(const TimeShares& other) {
  return *this = {compute + other.compute, communication + other.communication, exposed + other.exposed,
                  waiting + other.waiting, idle + other.idle};
}

Time step_time(const Workload& workload, std::span<const TaskTimes> tasks) {
  Time end;
  for (const TaskTimes& times : tasks) end = std::max(end, times.end);
  return end / workload.steps;
}

StepShares share_out(const Workload& workload, std::span<const TaskTimes> tasks) {
  StepShares shares{.time = step_time(workload, tasks),
                    .operations = std::vector<OperationShares>(workload.operations.size())};
  const std::vector<double> weights = weigh_timelines(workload);
  const double per_step = 1.0 / workload.steps;
  std::size_t next = 0;
  for (int timeline = 0; timeline < std::ssize(weights); ++timeline) {
    const std::size_t first = next;
    while (next < tasks.size() && workload.tasks[next].timeline == timeline) ++next;
    shares.timelines.push_back(share_timeline(list_changes(workload, tasks, first, next),
                                              shares.time * workload.steps, weights[timeline] * per_step,
                                              shares.operations)
                                   .scaled(per_step));
    shares.mean += shares.timelines.back().scaled(weights[timeline]);
  }
  if (!tasks.empty()) add_critical_path(workload, tasks, shares);
  return shares;
}

std::vector<TaskTimes> recorded_times(const Workload& workload) {
  std::vector<TaskTimes> tasks;
  for (const Interval& time : workload.recorded.value().tasks)
    tasks.push_back({time.start, time.start, time.end});
  for (const Meeting& meeting : workload.meetings) {
    for (const int task : meeting.tasks)
      tasks[task].working = std::max(tasks[task].working, tasks[task].end - meeting.recorded);
  }
  return tasks;
}

}  // namespace collsim::inline step

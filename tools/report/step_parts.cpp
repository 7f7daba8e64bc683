#include "tools/report/step_parts.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>

#include "model/hardware/wording.hpp"
#include "model/scenario/trace/record.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

Json time_shares_to_json(const TimeShares& shares) {
  return {{"compute_us", shares.compute.us()},
          {"communication_us", shares.communication.us()},
          {"exposed_us", shares.exposed.us()},
          {"waiting_us", shares.waiting.us()},
          {"idle_us", shares.idle.us()}};
}

Json trace_file_to_json(const RankRecord& rank) {
  const KernelTotals& totals = rank.totals;
  return {{"file", rank.file},
          {"rank", rank.rank.value()},
          {"world_size", rank.world_size ? Json(*rank.world_size) : Json()},
          {"gpu", rank.gpu.empty() ? Json() : Json(rank.gpu)},
          {"nccl_version", rank.nccl ? Json(to_string(*rank.nccl)) : Json()},
          {"steps", list_of(rank.steps,
                            [](const ProfilerStep& step) {
                              return Json{{"name", step.name}, {"host_us", step.on_host.length().us()}};
                            })},
          {"nccl_kernels", totals.nccl_kernels},
          {"kernels_without_launch", totals.without_launch},
          {"nccl_kernel_time_us", totals.nccl_time.us()},
          {"nccl_busy_us", totals.nccl_busy.us()},
          {"compute_busy_us", totals.compute_busy.us()},
          {"exposed_us", totals.exposed.us()}};
}

/// The others spent their time in calls waiting for it.
int timeline_least_in_calls(const Workload& workload) {
  std::vector<Time> in_calls(workload.timelines.size());
  for (std::size_t i = 0; i < workload.tasks.size(); ++i) {
    const Task& task = workload.tasks[i];
    if (task.operation && workload.operations[*task.operation].work != Operation::Work::compute)
      in_calls[task.timeline] += workload.recorded.value().tasks[i].length();
  }
  return static_cast<int>(std::ranges::min_element(in_calls) - in_calls.begin());
}

}  // namespace

std::string_view work_of(const Workload& workload, const Operation& operation) {
  if (operation.work == Operation::Work::compute) return "compute";
  if (!operation.call) return "recorded";
  if (operation.work == Operation::Work::collective)
    return name(workload.calls[*operation.call].call.collective);
  return operation.work == Operation::Work::send ? "send" : "receive";
}

Json shares_to_json(const Workload& workload, const StepShares& shares) {
  Json json{{"time_us", shares.time.us()}};
  json.update(time_shares_to_json(shares.mean));
  json.update({{"critical_host_us", shares.critical_on_host.us()}, {"steps", workload.steps}});
  for (std::size_t i = 0; i < shares.timelines.size(); ++i) {
    Json rank{{"rank", workload.timelines[i].rank}, {"stands_for", workload.timelines[i].ranks.size()}};
    rank.update(time_shares_to_json(shares.timelines[i]));
    json["ranks"].push_back(std::move(rank));
  }
  return json;
}

std::vector<int> shown_timelines(const Workload& workload) {
  constexpr int most_shown = 16;
  const auto all = static_cast<int>(workload.timelines.size());
  std::vector<int> shown(std::min(all, most_shown));
  for (int i = 1; i < std::ssize(shown); ++i) shown[i] = i * (all - 1) / (static_cast<int>(shown.size()) - 1);
  if (all > most_shown && workload.recorded) {
    const int late = timeline_least_in_calls(workload);
    *std::ranges::min_element(shown, {}, [&](int timeline) { return std::abs(timeline - late); }) = late;
  }
  return shown;
}

std::vector<ShownTask> shown_tasks(const Workload& workload) {
  const std::vector<int> timelines = shown_timelines(workload);
  std::vector<ShownTask> shown;
  int first = 0;  // of the timeline
  for (int i = 0; i < std::ssize(workload.tasks); ++i) {
    const Task& task = workload.tasks[i];
    if (task.timeline != workload.tasks[first].timeline) first = i;
    if (!task.operation || !std::ranges::binary_search(timelines, task.timeline)) continue;
    if (workload.recorded) {
      const Activity& activity = workload.recorded->files->ranks[task.timeline].activities[i - first];
      shown.push_back(
          {i, task.timeline, *task.operation, task.step, std::to_string(activity.stream.value())});
    } else {
      shown.push_back({i, task.timeline, *task.operation, 0, workload.operations[*task.operation].stream});
    }
  }
  return shown;
}

Json timeline_to_json(const Workload& workload, std::span<const TaskTimes> tasks) {
  return list_of(shown_tasks(workload), [&](const ShownTask& task) {
    const TaskTimes& times = tasks[task.index];
    return Json{{"operation", workload.operations[task.operation].name},
                {"repetition", workload.tasks[task.index].repetition},
                {"rank", workload.timelines[task.timeline].rank},
                {"stream", task.stream},
                {"step", task.step},
                {"start_us", times.start.us()},
                {"waiting_us", (times.working - times.start).us()},
                {"end_us", times.end.us()}};
  });
}

Json recorded_to_json(const Workload& workload) {
  const Recorded& recorded = workload.recorded.value();
  const std::vector<TaskTimes> tasks = recorded_times(workload);
  Json json = shares_to_json(workload, share_out(workload, tasks));
  json.erase("critical_host_us");
  json.update({{"resized", recorded.resized},
               {"assumptions", recorded.assumptions},
               {"files", list_of(recorded.files->ranks, trace_file_to_json)},
               {"timeline", timeline_to_json(workload, tasks)}});
  return json;
}

std::string describe_recording(const Workload& workload) {
  if (!workload.recorded) return "";
  const std::vector<RankRecord>& ranks = workload.recorded->files->ranks;
  std::string text = comment_line(fmt::format("trace: {} of {}{}", count_of(workload.steps, "step"),
                                              count_of(static_cast<int>(ranks.size()), "rank"),
                                              ranks.front().gpu.empty() ? "" : " on " + ranks.front().gpu));
  for (const std::string& assumption : workload.recorded->assumptions)
    text += comment_line("assumed: " + assumption);
  return text;
}

}  // namespace collsim::report

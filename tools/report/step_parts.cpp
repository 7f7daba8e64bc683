#include "tools/report/step_parts.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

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
  return shown;
}

Json timeline_to_json(const Workload& workload, std::span<const TaskTimes> tasks) {
  const std::vector<int> shown = shown_timelines(workload);
  Json json = Json::array();
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Task& task = workload.tasks[i];
    if (!task.operation || !std::ranges::binary_search(shown, task.timeline)) continue;
    json.push_back({{"operation", workload.operations[*task.operation].name},
                    {"repetition", task.repetition},
                    {"rank", workload.timelines[task.timeline].rank},
                    {"start_us", tasks[i].start.us()},
                    {"waiting_us", (tasks[i].working - tasks[i].start).us()},
                    {"end_us", tasks[i].end.us()}});
  }
  return json;
}

Json recorded_to_json(const Workload& workload) {
  const Recorded& recorded = workload.recorded.value();
  const std::vector<TaskTimes> tasks = recorded_times(workload);
  Json json = shares_to_json(workload, share_out(workload, tasks));
  json.erase("critical_host_us");
  json.update({{"assumptions", recorded.assumptions},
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

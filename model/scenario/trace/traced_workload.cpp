#include "model/scenario/trace/traced_workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/wording.hpp"
#include "model/scenario/scenario.hpp"
#include "model/scenario/trace/alignment.hpp"
#include "model/scenario/trace/meetings.hpp"

namespace collsim::inline scenario {
namespace {

/// A rank that was not recorded does what one of the others does.
void add_timelines(Workload& workload, const Recording& recording, const Resizing& resizing, int ranks) {
  std::map<int, std::size_t> of_recorded;
  for (const RankRecord& rank : recording.ranks) {
    of_recorded[rank.rank.value()] = workload.timelines.size();
    workload.timelines.push_back({rank.rank.value(), {}, rank.activities.front().recorded.start, rank.sms});
  }
  for (int rank = 0; rank < ranks; ++rank) {
    const int original = resizing.original(rank);
    const auto own = of_recorded.find(original);
    workload.timelines[own != of_recorded.end() ? own->second : original % of_recorded.size()]
        .ranks.push_back(rank);
  }
}

/// Returns the first task of each timeline.
std::vector<int> add_tasks(Workload& workload, const Recording& recording,
                           std::span<const Time> clock_offsets) {
  Recorded& recorded = workload.recorded.value();
  std::vector<int> first_task;
  std::map<int, int> operations;  // by stream
  Time end;
  for (int timeline = 0; timeline < std::ssize(recording.ranks); ++timeline) {
    const RankRecord& rank = recording.ranks[timeline];
    first_task.push_back(static_cast<int>(workload.tasks.size()));
    for (const Activity& activity : rank.activities) {
      Task& task = workload.tasks.emplace_back(
          Task{timeline, {}, activity.busy, activity.kernels, {}, activity.after});
      for (Dependency& dependency : task.after) dependency.task += first_task.back();
      recorded.tasks.push_back({activity.recorded.start + clock_offsets[timeline],
                                activity.recorded.end + clock_offsets[timeline]});
      end = std::max(end, recorded.tasks.back().end);
      if (!activity.stream || !activity.calls.empty()) continue;
      const auto [entry, is_new] = operations.try_emplace(*activity.stream, workload.operations.size());
      const std::string stream = is_new ? std::to_string(*activity.stream) : "";
      if (is_new) workload.operations.push_back({"compute on stream " + stream, {rank.file}, stream});
      task.operation = entry->second;
    }
  }
  recorded.step = end / workload.steps;
  return first_task;
}

/// The replay slows compute by the channels that it puts beside it, so those of the recording are taken out.
void unburden_compute(Workload& workload, const CostProfile& costs) {
  const Recorded& recorded = workload.recorded.value();
  struct Neighbour {
    Interval time;
    ChannelLoad load;
  };
  std::vector<std::map<int, Neighbour>> kernels(workload.timelines.size());  // NCCL's, by task
  const GpuModel* gpu = recognise_gpu(recorded.files->ranks.front().gpu);
  for (const Meeting& meeting : workload.meetings) {
    Time whole_memory;  // that the call's copies would take with all of it
    if (gpu != nullptr && meeting.call) {
      const WorkloadCall& made = workload.calls[*meeting.call];
      whole_memory = copied_by(made.call, workload.groups[made.group].size()) /
                     costs.gpu(gpu->compute_capability).memory_copy;
    }
    for (const int task : meeting.tasks) {
      const Interval& time = recorded.tasks[task];
      if (time.length() > Time())
        kernels[workload.tasks[task].timeline][task] = {
            time, {1.0 * meeting.channels, ratio(whole_memory, time.length())}};
    }
  }
  std::vector<Neighbour> neighbours;  // of the timeline, by start
  std::vector<Time> reach;            // the latest end up to each
  for (std::size_t index = 0; index < workload.tasks.size(); ++index) {
    Task& task = workload.tasks[index];
    const int sms = workload.timelines[task.timeline].sms;
    if (index == 0 || task.timeline != workload.tasks[index - 1].timeline) {
      neighbours.clear();
      reach.clear();
      for (const auto& entry : kernels[task.timeline]) neighbours.push_back(entry.second);
      std::ranges::stable_sort(neighbours, {}, [](const Neighbour& one) { return one.time.start; });
      for (const Neighbour& one : neighbours)
        reach.push_back(reach.empty() ? one.time.end : std::max(reach.back(), one.time.end));
    }
    const Interval& time = recorded.tasks[index];
    if (task.compute == Time() || time.length() == Time() || sms == 0) continue;
    double beside = 0;  // the share of its time, which may be counted once for each kernel
    ChannelLoad sum;
    for (auto i = std::ranges::upper_bound(reach, time.start) - reach.begin();
         i < std::ssize(neighbours) && neighbours[i].time.start < time.end; ++i) {
      const auto& [other, load] = neighbours[i];
      const double share = std::max(
          0.0, ratio(std::min(time.end, other.end) - std::max(time.start, other.start), time.length()));
      beside += share;
      sum = {sum.channels + share * load.channels, sum.memory + share * load.memory};
    }
    if (beside == 0) continue;
    beside = std::min(beside, 1.0);
    const ChannelLoad mean{std::round(sum.channels / beside), sum.memory / beside};
    task.compute =
        task.compute.scaled(1 - beside + beside / stretch_of_compute(task.kernels, sms, mean, costs.overlap));
  }
}

void note_what_is_lacking(Workload& workload, const Scenario& scenario, int world_size, Warnings& warnings) {
  Recorded& recorded = workload.recorded.value();
  const RankRecord& first = recorded.files->ranks.front();
  if (const auto count = static_cast<int>(recorded.files->ranks.size()); count < world_size) {
    recorded.assumptions.push_back(fmt::format("{} of {} ranks {} for the rest, so no other rank is late",
                                               count, world_size, count == 1 ? "stands" : "stand"));
  }
  if (workload.meetings.empty())
    warnings.add("the trace has no kernel of NCCL, so no setting or network changes its step");
  if (!first.other_library.empty())
    warnings.add(fmt::format(
        "the kernels of {} communicate without NCCL, and keep their recorded times as if they were compute",
        first.other_library));
  const Machine& machine = scenario.cluster.machine;
  const std::string& model = machine.devices[machine.all<Gpu>().front()].as<Gpu>().model;
  if (const GpuModel* gpu = recognise_gpu(first.gpu); gpu != nullptr && gpu->name != model)
    recorded.assumptions.push_back(
        fmt::format("compute takes as long as it did on the recorded GPU, {}", gpu->name));
}

}  // namespace

Workload traced_workload(const std::shared_ptr<const Recording>& recording, const Value& keys,
                         const Scenario& scenario, Warnings& warnings) {
  Workload workload{.steps = std::max(1, static_cast<int>(recording->ranks.front().steps.size())),
                    .recorded = Recorded{.files = recording, .assumptions = recording->assumptions}};
  Recorded& recorded = workload.recorded.value();
  const int world_size =
      recording->world_size.value_or(std::max(scenario.ranks(), recording->ranks.back().rank.value() + 1));
  const std::vector<RecordedCommunicator> communicators =
      pair_calls(*recording, world_size, recorded.assumptions);
  const Resizing resizing(keys, *recording, communicators, world_size, scenario.ranks());
  recorded.resized = resizing.changes_anything();
  if (recorded.resized) recorded.assumptions.push_back(resizing.describe());

  add_timelines(workload, *recording, resizing, scenario.ranks());
  const std::vector<int> first_task =
      add_tasks(workload, *recording, align_clocks(*recording, communicators));
  add_meetings(workload, first_task, communicators, find_families(communicators, *recording, world_size),
               resizing, warnings);
  unburden_compute(workload, scenario.costs);
  note_what_is_lacking(workload, scenario, world_size, warnings);
  return workload;
}

}  // namespace collsim::inline scenario

#include "model/scenario/trace/traced_workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/hardware/first_gpu.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/wording.hpp"
#include "model/scenario/scenario.hpp"
#include "model/scenario/trace/alignment.hpp"
#include "model/scenario/trace/compute_alone.hpp"
#include "model/scenario/trace/meetings.hpp"

namespace collsim::inline scenario {
namespace {

/// A rank that was not recorded does what one of the others does.
void add_timelines(Workload& workload, const Recording& recording, const Resizing& resizing,
                   const Scenario& scenario) {
  const int ranks = scenario.ranks();
  const int usual_sms = count_sms(first_gpu(scenario.cluster));
  std::map<int, std::size_t> of_recorded;
  for (const RankRecord& rank : recording.ranks) {
    of_recorded[rank.rank.value()] = workload.timelines.size();
    workload.timelines.push_back(
        {rank.rank.value(), {}, rank.activities.front().recorded.start, rank.sms > 0 ? rank.sms : usual_sms});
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
    int step = 0;  // A point of the host is in the step of the launch before it.
    for (const Activity& activity : rank.activities) {
      if (activity.stream) step = activity.step;
      Task& task = workload.tasks.emplace_back(
          Task{timeline, {}, activity.busy, activity.kernels, {}, activity.after, step});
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

/// The ranks of one run keep step with each other.
void warn_of_other_runs(const Recording& recording, Warnings& warnings) {
  constexpr double most_apart = 1.2;
  constexpr std::size_t fewest_steps = 3;
  // By its calls, as a host may run ahead of its GPU.
  const auto usual_step = [](const RankRecord& rank) {
    std::map<int, Time> ends;
    for (const Activity& activity : rank.activities) {
      if (!activity.calls.empty()) ends[activity.step] = std::max(ends[activity.step], activity.recorded.end);
    }
    return ends.size() < fewest_steps
               ? Time()
               : (ends.rbegin()->second - ends.begin()->second) / (std::ssize(ends) - 1);
  };
  const auto [shortest, longest] = std::ranges::minmax_element(recording.ranks, {}, usual_step);
  if (usual_step(*shortest) == Time() || usual_step(*longest) <= usual_step(*shortest).scaled(most_apart))
    return;
  warnings.add(
      {longest->file},
      fmt::format(
          "its steps take {:.0f} us and those of {} take {:.0f}, so the files may be of different runs",
          usual_step(*longest).us(), shortest->file, usual_step(*shortest).us()));
}

/// Without the ranks for which a smaller job has no place. Null if it has one for each.
std::shared_ptr<const Recording> without_dropped_ranks(const Recording& recording, const Workload& workload) {
  if (std::ranges::none_of(workload.timelines,
                           [](const RankTimeline& timeline) { return timeline.ranks.empty(); }))
    return nullptr;
  auto left = std::make_shared<Recording>(recording);
  left->ranks.clear();
  for (std::size_t i = 0; i < recording.ranks.size(); ++i) {
    if (!workload.timelines[i].ranks.empty()) left->ranks.push_back(recording.ranks[i]);
  }
  return left;
}

void note_what_is_lacking(Workload& workload, const Scenario& scenario, int world_size, Warnings& warnings) {
  Recorded& recorded = workload.recorded.value();
  const RankRecord& first = recorded.files->ranks.front();
  if (const auto count = static_cast<int>(recorded.files->ranks.size());
      count < std::min(world_size, scenario.ranks())) {
    recorded.assumptions.push_back(fmt::format("{} of {} ranks {} for the rest, so no other rank is late",
                                               count, world_size, count == 1 ? "stands" : "stand"));
  }
  if (workload.meetings.empty())
    warnings.add("the trace has no kernel of NCCL, so no setting or network changes its step");
  if (!first.other_library.empty())
    warnings.add(fmt::format(
        "the kernels of {} communicate without NCCL, and keep their recorded times as if they were compute",
        first.other_library));
  const std::string& model = first_gpu(scenario.cluster).model;
  if (const GpuModel* gpu = recognise_gpu(first.gpu); gpu != nullptr && gpu->name != model)
    warnings.add(
        fmt::format("compute takes as long as it did on the recorded GPU, {}, and not as it would on {}",
                    gpu->name, model));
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

  add_timelines(workload, *recording, resizing, scenario);
  if (const auto left = without_dropped_ranks(*recording, workload); left && recording->world_size)
    return traced_workload(left, keys, scenario, warnings);
  const std::vector<int> first_task =
      add_tasks(workload, *recording, align_clocks(*recording, communicators));
  add_meetings(workload, first_task, communicators, find_families(communicators, *recording, world_size),
               resizing, warnings);
  take_out_channels(workload, scenario.costs);
  if (scenario.cluster.loopback)
    share_one_gpu(workload, world_size, scenario.ranks(), scenario.costs.overlap);
  note_what_is_lacking(workload, scenario, world_size, warnings);
  warn_of_other_runs(*recording, warnings);
  return workload;
}

}  // namespace collsim::inline scenario

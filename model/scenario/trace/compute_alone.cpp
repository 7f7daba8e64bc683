#include "model/scenario/trace/compute_alone.hpp"

#include <algorithm>
#include <cmath>

#include "model/hardware/import/nearest_preset.hpp"
#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {
namespace {

struct RecordedChannels {
  Interval time;
  ChannelLoad load;
  Time reach;  // the latest end of those that start no later
};

/// By timeline, in order of start.
std::vector<std::vector<RecordedChannels>> list_channels(const Workload& workload, const CostProfile& costs) {
  const Recorded& recorded = workload.recorded.value();
  const GpuModel* gpu = recognise_gpu(recorded.files->ranks.front().gpu);
  std::vector<std::vector<RecordedChannels>> all(workload.timelines.size());
  std::vector<bool> is_listed(workload.tasks.size());
  for (const Meeting& meeting : workload.meetings) {
    Time whole_memory;  // that the call's copies would take with all of it
    if (gpu != nullptr && meeting.call) {
      const WorkloadCall& made = workload.calls[*meeting.call];
      whole_memory = copied_by(made.call, workload.groups[made.group].size()) /
                     costs.gpu(gpu->compute_capability).memory_copy;
    }
    for (const int task : meeting.tasks) {
      const Interval& time = recorded.tasks[task];
      if (time.length() == Time() || is_listed[task]) continue;
      is_listed[task] = true;
      all[workload.tasks[task].timeline].push_back(
          {time, {1.0 * meeting.channels, ratio(whole_memory, time.length())}, time.end});
    }
  }
  for (std::vector<RecordedChannels>& kernels : all) {
    std::ranges::stable_sort(kernels, {}, [](const RecordedChannels& one) { return one.time.start; });
    for (std::size_t i = 1; i < kernels.size(); ++i)
      kernels[i].reach = std::max(kernels[i].reach, kernels[i - 1].reach);
  }
  return all;
}

}  // namespace

void take_out_channels(Workload& workload, const CostProfile& costs) {
  const std::vector<std::vector<RecordedChannels>> channels = list_channels(workload, costs);
  for (std::size_t index = 0; index < workload.tasks.size(); ++index) {
    Task& task = workload.tasks[index];
    const int sms = workload.timelines[task.timeline].sms;
    const Interval& time = workload.recorded.value().tasks[index];
    if (task.compute == Time() || time.length() == Time()) continue;
    const std::vector<RecordedChannels>& kernels = channels[task.timeline];
    double beside = 0;  // as a share of its time
    ChannelLoad sum;
    for (auto kernel = std::ranges::upper_bound(kernels, time.start, {}, &RecordedChannels::reach);
         kernel != kernels.end() && kernel->time.start < time.end; ++kernel) {
      const Time both = std::min(time.end, kernel->time.end) - std::max(time.start, kernel->time.start);
      const double share = std::max(0.0, ratio(both, time.length()));
      beside += share;
      sum = {sum.channels + share * kernel->load.channels, sum.memory + share * kernel->load.memory};
    }
    if (beside == 0) continue;
    beside = std::min(beside, 1.0);
    const ChannelLoad mean{std::round(sum.channels / beside), sum.memory / beside};
    task.compute =
        task.compute.scaled(1 - beside + beside / stretch_of_compute(task.kernels, sms, mean, costs.overlap));
  }
}

void share_one_gpu(Workload& workload, int recorded_ranks, int ranks, const OverlapCosts& costs) {
  const RankRecord& first = workload.recorded.value().files->ranks.front();
  const GpuModel* gpu = recognise_gpu(first.gpu);
  if (gpu == nullptr || first.sms == 0 || 1.0 * first.sms * recorded_ranks > gpu->sms) return;
  const auto stretch = [&](int sharing) {
    return stretch_of_compute({}, first.sms, {.memory = (sharing - 1.0) * first.sms / gpu->sms}, costs);
  };
  const double change = stretch(ranks) / stretch(recorded_ranks);
  for (Task& task : workload.tasks) task.compute = task.compute.scaled(change);
}

}  // namespace collsim::inline scenario

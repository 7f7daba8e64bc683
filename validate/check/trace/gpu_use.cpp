#include "validate/check/trace/gpu_use.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace collsim::check {

std::vector<GpuUse> find_gpu_use(const Workload& workload) {
  const std::vector<Interval>& times = workload.recorded.value().tasks;
  std::vector<int> order(workload.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int task) { return times[task].start; });
  std::vector<GpuUse> use(workload.timelines.size());
  std::vector<std::optional<Time>> calls_end(use.size());
  for (const int index : order) {
    const Task& task = workload.tasks[index];
    if (!task.operation) continue;
    const Interval& time = times[index];
    GpuUse& gpu = use[task.timeline];
    gpu.any.add(time);
    if (!workload.communicates(task)) {
      gpu.compute.add(time);
      continue;
    }
    std::optional<Time>& end = calls_end[task.timeline];
    if (end) gpu.several_calls.add({time.start, std::min(*end, time.end)});
    end = std::max(end.value_or(time.end), time.end);
  }
  return use;
}

}  // namespace collsim::check

#include "model/scenario/workload/workload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "model/nccl/expert_layer.hpp"
#include "model/nccl/traffic.hpp"

namespace collsim::inline scenario {

// An alltoallv's size is what the average rank sends.
WorkloadCall one_way_call(int group, Bytes size, bool upwards) {
  return {group,
          {.collective = Collective::alltoallv,
           .size = ceil_div(size, 2),
           .type = DataType::int8,
           .traffic = listed_traffic(2, {{upwards ? 0 : 1, upwards ? 1 : 0, 1}})},
          /*is_send=*/true};
}

Time Workload::time_not_simulated() const {
  std::vector<Time> by_timeline(timelines.size());
  for (const Meeting& meeting : meetings) {
    if (!meeting.call) by_timeline[tasks[meeting.tasks.front()].timeline] += meeting.recorded;
  }
  return std::ranges::max(by_timeline) / steps;
}

int Workload::add_call(const WorkloadCall& call) {
  const auto fields = [](const WorkloadCall& made) {
    const Call& c = made.call;
    return std::tuple(made.group, c.collective, c.size, c.type, c.op, c.root, c.strategy,
                      c.moe ? *c.moe : ExpertLayer(), made.is_send ? nullptr : c.traffic.get(),
                      made.is_send ? c.traffic->pairs()->front().from : -1);
  };
  const auto index = static_cast<int>(std::ranges::find(calls, fields(call), fields) - calls.begin());
  if (index == std::ssize(calls)) calls.push_back(call);
  return index;
}

std::vector<int> Workload::count_runs() const {
  std::vector<int> runs(calls.size());
  for (const Meeting& meeting : meetings) {
    if (meeting.call) ++runs[*meeting.call];
  }
  return runs;
}

std::string Workload::label(int task) const {
  const std::optional<int>& operation = tasks[task].operation;
  if (!operation) return "the host";
  const std::string& name = operations[*operation].name;
  return tasks[task].repetition.empty() ? name
                                        : fmt::format("{}[{}]", name, fmt::join(tasks[task].repetition, ","));
}

}  // namespace collsim::inline scenario

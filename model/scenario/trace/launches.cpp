#include "model/scenario/trace/launches.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <unordered_map>

namespace collsim::inline scenario {
namespace {

void add_busy_times(const std::vector<GpuEvent>& events, Launches& launches) {
  Coverage either;
  for (const GpuEvent& event : events) {
    const bool is_nccl = event.kind == GpuEvent::Kind::nccl;
    if (!is_nccl && event.kind != GpuEvent::Kind::kernel) continue;
    (is_nccl ? launches.nccl_busy : launches.compute_busy).add(event.time);
    either.add(event.time);
  }
  launches.totals.nccl_busy = launches.nccl_busy.total();
  launches.totals.compute_busy = launches.compute_busy.total();
  launches.totals.exposed = either.total() - launches.totals.compute_busy;
}

/// The calls of a kernel that does not state its own, from the spans since the thread's previous one. A batch
/// of sends and receives has parameters for each, and before 2024 only the annotation tells anything.
std::vector<RecordedCall> calls_in_spans(std::span<const CallSpan* const> spans, Time launch) {
  std::vector<RecordedCall> batch;
  std::optional<RecordedCall> annotated;
  for (const CallSpan* span : spans) {
    if (!span->call) continue;
    const bool is_open = span->time.end >= launch;
    const bool is_message = span->call->work != Operation::Work::collective;
    if (span->kind == CallSpan::Kind::annotation) {
      if (is_open) annotated = span->call;
    } else if (is_message) {
      batch.push_back(*span->call);
    } else if (is_open) {
      return {*span->call};
    }
  }
  if (batch.empty() && annotated) batch.push_back(*annotated);
  return batch;
}

void describe_nccl_kernels(const ProfileEvents& events, Launches& launches) {
  std::map<int, std::vector<const CallSpan*>> unclaimed;  // by thread
  auto next = events.call_spans.begin();
  for (Launch& launch : launches.list) {
    if (!launch.is_nccl()) continue;
    const Time at = launch.call->time.start;
    for (; next != events.call_spans.end() && next->time.start <= at; ++next) {
      if (next->time.start >= launches.on_host.start) unclaimed[next->thread].push_back(&*next);
    }
    std::vector<const CallSpan*>& spans = unclaimed[launch.call->thread];
    const NcclKernel& kernel = events.nccl_kernels[launch.event->nccl_kernel];
    launch.calls = kernel.call ? std::vector{*kernel.call} : calls_in_spans(spans, at);
    if (launch.calls.empty()) launch.calls = {kernel.by_name.value_or(RecordedCall())};
    for (const CallSpan* span : spans) {
      if (span->time.end >= at || span->kind == CallSpan::Kind::c10d)
        launches.inside_nccl.push_back(span->time);
    }
    spans.clear();
  }
  std::ranges::sort(launches.inside_nccl, {}, &Interval::start);
}

void place_in_steps(const ProfileEvents& events, Launches& launches) {
  const std::vector<ProfilerStep>& steps = events.header.steps;
  int step = 0;
  for (Launch& launch : launches.list) {
    const Time at = launch.call->time.start;
    while (step + 1 < std::ssize(steps) && steps[step + 1].on_host.start <= at) ++step;
    launch.step = step;
    const auto backward = std::ranges::lower_bound(
        events.backward_starts, steps.empty() ? launches.on_host.start : steps[step].on_host.start);
    launch.in_forward_pass = backward == events.backward_starts.end() ? events.has_operators : at < *backward;
  }
}

}  // namespace

Launches find_launches(const ProfileEvents& events) {
  const std::vector<ProfilerStep>& steps = events.header.steps;
  Launches launches{steps.empty()
                        ? Interval{events.runtime.front().time.start, events.runtime.back().time.end}
                        : Interval{steps.front().on_host.start, steps.back().on_host.end}};
  launches.origin = launches.on_host.start;
  std::unordered_map<std::int64_t, const RuntimeCall*> by_correlation(events.runtime.size());
  for (const RuntimeCall& call : events.runtime) by_correlation.emplace(call.correlation, &call);
  by_correlation.erase(-1);

  std::set<int> begun;  // streams
  for (const GpuEvent& event : events.gpu) {
    const auto found = by_correlation.find(event.correlation);
    const RuntimeCall* call = found != by_correlation.end() ? found->second : nullptr;
    if (event.kind == GpuEvent::Kind::nccl) {
      ++launches.totals.nccl_kernels;
      launches.totals.without_launch += call == nullptr ? 1 : 0;
      launches.totals.nccl_time += event.time.length();
    }
    if (call == nullptr || call->time.start < launches.on_host.start) {
      const bool is_left_over =
          !begun.contains(event.stream) &&
          (steps.empty() ? begun.empty() : event.time.start < steps.front().on_host.end);
      if (is_left_over) launches.origin = std::max(launches.origin, event.time.end);
    } else if (call->time.start <= launches.on_host.end) {
      begun.insert(event.stream);
      launches.list.push_back({&event, call});
    }
  }
  if (launches.list.empty())
    throw InputError({events.header.file}, "none of its kernels was launched in a recorded step");
  std::ranges::stable_sort(launches.list, {}, &Launch::call);
  add_busy_times(events.gpu, launches);
  describe_nccl_kernels(events, launches);
  place_in_steps(events, launches);
  return launches;
}

}  // namespace collsim::inline scenario

#include "model/scenario/trace/host_stalls.hpp"

#include <algorithm>

namespace collsim::inline scenario {
namespace {

/// CUDA queues about 1,024 commands, among them events and waits, which are not counted here.
constexpr std::ptrdiff_t nearly_full_queue = 400;

/// The profiler also works on a thread of its own, and then the host goes on calling CUDA.
void add_overheads(const ProfileEvents& events, std::vector<Interval>& stalls) {
  const auto start_of = [](const RuntimeCall& call) { return call.time.start; };
  for (const Interval& overhead : events.overheads) {
    const auto next = std::ranges::upper_bound(events.runtime, overhead.start, {}, start_of);
    if (next == events.runtime.end() || next->time.start >= overhead.end) stalls.push_back(overhead);
  }
}

void add_full_queue(const Launches& launches, std::vector<Interval>& stalls) {
  std::vector<Time> ends;
  std::vector<Time> lengths;
  for (const Launch& launch : launches.list) {
    ends.push_back(launch.time().end);
    lengths.push_back(launch.call->time.length());
  }
  std::ranges::sort(ends);
  // Most launches of a trace may be held up, but not those that fill the queue.
  const auto usual = lengths.begin() + std::min(std::ssize(lengths), nearly_full_queue) / 2;
  std::ranges::nth_element(lengths, usual);
  for (std::ptrdiff_t index = 0; index < std::ssize(launches.list); ++index) {
    const Interval& call = launches.list[index].call->time;
    const std::ptrdiff_t queued = index - (std::ranges::upper_bound(ends, call.start) - ends.begin());
    if (queued >= nearly_full_queue && call.length() > *usual * 4)
      stalls.push_back({call.start + *usual, call.end});
  }
}

}  // namespace

Coverage find_host_stalls(const ProfileEvents& events, const Launches& launches) {
  std::vector<Interval> stalls;
  // Between two steps, the profiler runs its schedule.
  const std::vector<ProfilerStep>& steps = events.header.steps;
  for (std::size_t i = 1; i < steps.size(); ++i)
    stalls.push_back({steps[i - 1].on_host.end, steps[i].on_host.start});
  add_overheads(events, stalls);
  add_full_queue(launches, stalls);
  std::ranges::sort(stalls, {}, &Interval::start);
  Coverage coverage;
  for (const Interval& stall : stalls) coverage.add(stall);
  return coverage;
}

}  // namespace collsim::inline scenario

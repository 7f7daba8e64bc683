#include "model/scenario/trace/activities.hpp"

#include <algorithm>
#include <map>

#include "model/scenario/trace/dependencies.hpp"
#include "model/scenario/trace/host_stalls.hpp"

namespace collsim::inline scenario {
namespace {

/// A kernel follows one that it waits for by about this.
constexpr Time hand_over = 3_us;
/// An activity's idle time is replayed before its work, so it may hold only a little.
constexpr Time most_idle = 100_us;

class ActivityBuilder {
 public:
  explicit ActivityBuilder(const ProfileEvents& events)
      : launches_(find_launches(events)),
        dependencies_(infer_dependencies(events, launches_)),
        stalls_(find_host_stalls(events, launches_)),
        record_(events.header),
        host_since_(launches_.on_host.start),
        is_awaited_(launches_.list.size()) {
    for (const Awaited& awaited : dependencies_.of_launch) {
      for (const int launch : awaited.across) is_awaited_[launch] = true;
    }
    for (const HostSync& sync : dependencies_.syncs) {
      for (const int launch : sync.awaited) is_awaited_[launch] = true;
    }
    record_.activities.push_back({.recorded = {host_since_, host_since_}});
    auto sync = dependencies_.syncs.begin();
    for (int launch = 0; launch <= std::ssize(launches_.list); ++launch) {
      for (; sync != dependencies_.syncs.end() && sync->next_launch == launch; ++sync)
        add_host_point(sync->call->time, sync->awaited);
      if (launch < std::ssize(launches_.list)) add_launch(launch);
    }
    const Time end = std::max(launches_.on_host.end, host_since_);
    add_host_point({end, end}, {});
  }

  RankRecord take() {
    const auto shift = [&](Interval& time) {
      time = {time.start - launches_.origin, time.end - launches_.origin};
    };
    for (Activity& activity : record_.activities) {
      shift(activity.recorded);
      for (KernelShare& kernels : activity.kernels)
        kernels.share /= static_cast<float>(std::max(activity.busy.us(), 1e-3));
    }
    for (ProfilerStep& step : record_.steps) shift(step.on_host);
    record_.totals = launches_.totals;
    return std::move(record_);
  }

 private:
  Time end_of(int launch) const { return launches_.list[launch].time().end; }
  Time own_time(const Interval& span) const { return std::max(span.length() - stalls_.within(span), Time()); }
  Time on_host(Time instant) const { return own_time({host_since_, instant}); }

  /// Between a kernel's being ready and its start. Where only NCCL's kernels ran meanwhile, it was waiting
  /// for SMs, and the replay says how much channels slow compute.
  Time own_delay(const Launch& launch, Time ready) const {
    const Interval gap{ready, launch.time().start};
    if (launch.is_nccl() || gap.length() <= hand_over) return gap.length();
    const Time for_sms = launches_.nccl_busy.within(gap) - launches_.compute_busy.within(gap);
    return std::max(gap.length() - std::max(for_sms, Time()), hand_over);
  }

  /// What the host spent waiting is left to the replay.
  void add_host_point(const Interval& call, const std::vector<int>& awaited) {
    Time free = call.start;
    for (const int launch : awaited) free = std::max(free, end_of(launch));
    const Time wake_up = own_time({free, call.end});
    Activity point{.recorded = {call.end, call.end}, .after = {{host_point_, on_host(call.start) + wake_up}}};
    for (const int launch : awaited) point.after.push_back({activity_of_[launch], wake_up});
    host_point_ = static_cast<int>(record_.activities.size());
    host_since_ = call.end;
    record_.activities.push_back(std::move(point));
  }

  /// A delay goes to whichever was ready last, the host or the GPU.
  void add_launch(int index) {
    const Launch& launch = launches_.list[index];
    const Awaited& awaited = dependencies_.of_launch[index];
    const Time start = launch.time().start;
    std::vector<int> before = awaited.across;
    if (awaited.on_stream) before.push_back(*awaited.on_stream);
    std::optional<Time> gpu_ready;
    for (const int other : before) gpu_ready = std::max(gpu_ready, std::optional(end_of(other)));
    const bool was_queued = gpu_ready >= launch.call->time.end;
    const Time issued = on_host(was_queued ? launch.call->time.end : start);
    // Where one kernel's start overlaps another's end, this is negative.
    const Time gap = was_queued || gpu_ready > start ? own_delay(launch, gpu_ready.value_or(start)) : Time();

    if (continues(index)) {
      const int same = activity_of_[awaited.on_stream.value()];
      Activity& activity = record_.activities[same];
      activity.busy = std::max(activity.busy + gap, Time());
      Time& from_host = activity.after.front().lag;
      from_host = std::max(from_host, issued - activity.busy);
      activity_of_.push_back(same);
    } else {
      Activity activity{.stream = launch.event->stream,
                        .step = launch.step,
                        .recorded = launch.time(),
                        .calls = launch.calls,
                        .channels = launch.is_nccl() ? launch.event->blocks : 0,
                        .in_forward_pass = launch.in_forward_pass,
                        .after = {{host_point_, issued}}};
      for (const int other : before) {
        const Time lag = end_of(other) == gpu_ready ? gap : std::min(gap, hand_over);
        activity.after.push_back({activity_of_[other], std::max(lag, Time())});
      }
      activity_of_.push_back(static_cast<int>(record_.activities.size()));
      record_.activities.push_back(std::move(activity));
    }
    if (!launch.is_nccl()) add_work(record_.activities[activity_of_.back()], *launch.event);
  }

  bool continues(int index) const {
    const Launch& launch = launches_.list[index];
    const Awaited& awaited = dependencies_.of_launch[index];
    if (launch.is_nccl() || !awaited.across.empty() || !awaited.on_stream) return false;
    const int last = *awaited.on_stream;
    const Activity& activity = record_.activities[activity_of_[last]];
    return !launches_.list[last].is_nccl() && !is_awaited_[last] &&
           launches_.list[last].step == launch.step && activity.after.front().task == host_point_ &&
           launch.time().start - activity.recorded.start - activity.busy <= most_idle;
  }

  void add_work(Activity& activity, const GpuEvent& event) const {
    activity.recorded.end = std::max(activity.recorded.end, event.time.end);
    activity.busy += event.time.length();
    if (event.kind != GpuEvent::Kind::kernel) return;
    constexpr int many_waves = 64;  // Past so many, the last one's part is too small to count.
    const int blocks = record_.sms > 0 && event.blocks / many_waves > record_.sms ? 1 << 30 : event.blocks;
    auto same = std::ranges::find(activity.kernels, blocks, &KernelShare::blocks);
    if (same == activity.kernels.end()) same = activity.kernels.insert(same, {blocks, 0});
    same->share += static_cast<float>(event.time.length().us());
  }

  Launches launches_;
  Dependencies dependencies_;
  Coverage stalls_;
  RankRecord record_;
  int host_point_ = 0;  // the last such activity
  Time host_since_;
  std::vector<bool> is_awaited_;  // by launch
  std::vector<int> activity_of_;
};

}  // namespace

RankRecord record_of(const ProfileEvents& events) { return ActivityBuilder(events).take(); }

}  // namespace collsim::inline scenario

#include "model/scenario/trace/dependencies.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

namespace collsim::inline scenario {
namespace {

/// Stamps of one GPU may overlap by this, and those of the host and the GPU by `clock_error`.
constexpr Time stamp_error = 2_us;
constexpr Time clock_error = 20_us;
/// A kernel with nothing to wait for starts within this of being ready.
constexpr Time usual_gap = 8_us;
/// What has waited for a kernel goes on within this of its end.
constexpr Time longest_wake_up = 100_us;

class DependencyFinder {
 public:
  DependencyFinder(const ProfileEvents& events, const Launches& launches)
      : events_(events),
        launches_(launches.list),
        inside_nccl_(launches.inside_nccl),
        by_end_(launches_.size()),
        shows_waits_(std::ranges::count(events.runtime, RuntimeCall::Kind::stream_wait, &RuntimeCall::kind) >
                     0) {
    std::iota(by_end_.begin(), by_end_.end(), 0);
    std::ranges::stable_sort(by_end_, {}, [&](int launch) { return end_of(launch); });
    for (const RuntimeCall& call : events.runtime) {
      if (call.time.start < launches.on_host.start || call.time.start > launches.on_host.end) continue;
      const int first = next();
      while (next() < std::ssize(launches_) && launches_[next()].call == &call) add_launch();
      if (call.kind == RuntimeCall::Kind::stream_wait) {
        add_wait(call);
      } else if (call.kind != RuntimeCall::Kind::other ||
                 (next() > first && launches_[first].event->kind == GpuEvent::Kind::blocking_copy)) {
        add_sync(call);
      }
    }
  }

  Dependencies take() { return std::move(found_); }

 private:
  int next() const { return static_cast<int>(found_.of_launch.size()); }
  Time end_of(int launch) const { return launches_[launch].time().end; }
  int stream_of(int launch) const { return launches_[launch].event->stream; }

  /// Of the first so many launches, the last to end by an instant, if that was only just before and after
  /// `floor`.
  std::optional<int> ended_just_before(Time instant, Time floor, int launched) const {
    floor = std::max(floor, instant - longest_wake_up);
    auto place = std::ranges::upper_bound(by_end_, instant + stamp_error, {},
                                          [&](int launch) { return end_of(launch); });
    while (place != by_end_.begin() && end_of(*--place) > floor) {
      if (*place < launched) return *place;
    }
    return std::nullopt;
  }

  void add_wait(const RuntimeCall& call) {
    launched_at_last_wait_ = next();
    const auto stated = events_.stream_waits.find(call.correlation);
    const StreamWait wait = stated != events_.stream_waits.end() ? stated->second : StreamWait();
    if (wait.stream && wait.awaited_stream) {
      const std::vector<int>& earlier = on_stream_[*wait.awaited_stream];
      const auto after = std::ranges::upper_bound(
          earlier, wait.recorded_at, {}, [&](int launch) { return launches_[launch].event->correlation; });
      if (after != earlier.begin()) stated_[*wait.stream].push_back(*(after - 1));
      return;
    }
    for (; span_ < inside_nccl_.size() && inside_nccl_[span_].start <= call.time.start; ++span_)
      inside_until_ = std::max(inside_until_, std::optional(inside_nccl_[span_].end));
    if (inside_until_ < call.time.start) ++open_waits_[wait.stream];
  }

  void add_launch() {
    const int index = next();
    const Launch& launch = launches_[index];
    const int stream = launch.event->stream;
    std::vector<int>& earlier = on_stream_[stream];
    Awaited& awaited = found_.of_launch.emplace_back();
    if (!earlier.empty()) awaited.on_stream = earlier.back();

    for (const int other : std::exchange(stated_[stream], {})) follow(other);
    if (launch.is_nccl()) {
      // PyTorch has NCCL's stream wait for the caller's, and NCCL runs a communicator's calls in order.
      follow(last_compute_);
      const RecordedCall& call = launch.calls.front();
      if (call.group && call.work == Operation::Work::collective)
        follow(std::exchange(last_on_group_[*call.group], index));
    }
    follow_what_held_it_back();
    const int waits = std::exchange(open_waits_[stream], 0) + std::exchange(open_waits_[std::nullopt], 0);
    follow_oldest_calls(waits);

    earlier.push_back(index);
    last_of_thread_[launch.call->thread] = index;
    if (launch.is_nccl()) {
      unawaited_[stream].push_back(index);
    } else {
      last_compute_ = index;
    }
  }

  /// Whether the newest launch can have waited for another.
  bool can_follow(int other) const {
    const Launch& launch = launches_[next() - 1];
    return stream_of(other) != launch.event->stream && end_of(other) <= launch.time().start + stamp_error;
  }

  void follow(std::optional<int> other) {
    if (!other || !can_follow(*other)) return;
    std::vector<int>& across = found_.of_launch.back().across;
    if (std::ranges::count(across, *other) == 0) across.push_back(*other);
    if (launches_[next() - 1].is_nccl()) return;  // Its data has yet to be used.
    std::deque<int>& calls = unawaited_[stream_of(*other)];
    while (!calls.empty() && calls.front() <= *other) calls.pop_front();
  }

  /// A kernel that starts late, and just as another ends, was waiting for that. Within a CUDA graph it needs
  /// no call of the host's to do so.
  void follow_what_held_it_back() {
    const int index = next() - 1;
    const Launch& launch = launches_[index];
    const Awaited& awaited = found_.of_launch.back();
    Time ready = launch.call->time.end;
    if (awaited.on_stream) ready = std::max(ready, end_of(*awaited.on_stream));
    for (const int other : awaited.across) ready = std::max(ready, end_of(other));
    if (launch.time().start - ready <= usual_gap) return;
    const bool in_graph = index > 0 && launches_[index - 1].call == launch.call;
    follow(ended_just_before(launch.time().start, ready,
                             in_graph || !shows_waits_ ? index : launched_at_last_wait_));
  }

  /// A wait that held nothing back may do so on a slower network. Every call's result is waited for some
  /// time, and nearly always in the order of the calls.
  void follow_oldest_calls(int waits) {
    for (; waits > 0 && !launches_[next() - 1].is_nccl(); --waits) {
      std::optional<int> oldest;
      for (const auto& [stream, calls] : unawaited_) {
        if (!calls.empty() && can_follow(calls.front()))
          oldest = std::min(calls.front(), oldest.value_or(calls.front()));
      }
      if (!oldest) return;
      follow(oldest);
    }
  }

  void add_sync(const RuntimeCall& call) {
    // Another thread went on with the step. Older traces round their times to a microsecond.
    if (next() < std::ssize(launches_) && launches_[next()].call->time.start + 1_us < call.time.end) return;
    HostSync sync{&call, next()};
    const auto await = [&](std::optional<int> launch) {
      if (launch && end_of(*launch) <= call.time.end + clock_error &&
          std::ranges::count(sync.awaited, *launch) == 0)
        sync.awaited.push_back(*launch);
    };
    if (call.kind == RuntimeCall::Kind::device_sync) {
      for (const auto& [stream, launches] : on_stream_)
        await(launches.empty() ? std::nullopt : std::optional(launches.back()));
      unawaited_.clear();
    } else if (call.kind != RuntimeCall::Kind::event_sync) {
      await(last_of_thread_[call.thread]);
    }
    if (call.time.length() > longest_wake_up)
      await(ended_just_before(call.time.end, call.time.start, next()));
    if (!sync.awaited.empty()) found_.syncs.push_back(std::move(sync));
  }

  const ProfileEvents& events_;
  const std::vector<Launch>& launches_;
  const std::vector<Interval>& inside_nccl_;
  std::vector<int> by_end_;
  bool shows_waits_;
  Dependencies found_;

  std::map<int, std::vector<int>> on_stream_;
  std::map<int, std::optional<int>> last_of_thread_;
  std::map<int, std::optional<int>> last_on_group_;
  std::optional<int> last_compute_;
  int launched_at_last_wait_ = 0;
  std::size_t span_ = 0;  // the next of `inside_nccl_`
  std::optional<Time> inside_until_;
  std::map<int, std::vector<int>> stated_;        // what each stream's next launch is known to wait for
  std::map<std::optional<int>, int> open_waits_;  // by the stream that waits, if that is known
  std::map<int, std::deque<int>> unawaited_;      // NCCL's kernels, by stream
};

}  // namespace

Dependencies infer_dependencies(const ProfileEvents& events, const Launches& launches) {
  return DependencyFinder(events, launches).take();
}

}  // namespace collsim::inline scenario

#include "sim/step/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <utility>

#include "model/hardware/first_gpu.hpp"
#include "sim/step/call_on_gpu.hpp"
#include "sim/step/shared_gpu.hpp"

namespace collsim::inline step {
namespace {

/// A list for each task, all in one array.
template <class Item>
class ListsByTask {
 public:
  /// `each` calls its argument with every task and item, and is run twice.
  template <class Each>
  ListsByTask(std::size_t tasks, Each each) : firsts_(tasks + 2) {
    each([&](int task, const Item&) { ++firsts_[task + 2]; });
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    items_.resize(firsts_.back());
    each([&](int task, const Item& item) { items_[firsts_[task + 1]++] = item; });
  }

  std::span<const Item> operator[](int task) const {
    return {items_.data() + firsts_[task], items_.data() + firsts_[task + 1]};
  }

 private:
  std::vector<int> firsts_;
  std::vector<Item> items_;
};

class Replay {
 public:
  Replay(const System& system, std::span<const GroupCall> calls, std::span<const Timing> alone,
         CallsInFlight links, Progress* progress)
      : workload_(*system.scenario().workload),
        links_(std::move(links)),
        progress_(progress),
        followers_(workload_.tasks.size(),
                   [&](auto add) {
                     for (int task = 0; task < std::ssize(workload_.tasks); ++task) {
                       for (const Dependency& before : workload_.tasks[task].after)
                         add(before.task, {task, before.lag});
                     }
                   }),
        meetings_of_(workload_.tasks.size(),
                     [&](auto add) {
                       for (int meeting = 0; meeting < std::ssize(workload_.meetings); ++meeting) {
                         for (const int task : workload_.meetings[meeting].tasks) add(task, meeting);
                       }
                     }),
        times_(workload_.tasks.size()),
        states_(workload_.tasks.size()),
        meetings_(workload_.meetings.size()) {
    for (std::size_t i = 0; i < calls.size(); ++i)
      calls_.push_back(call_on_gpu(system, workload_.calls[i], calls[i], alone[i]));
    std::vector<Time> begins;
    const int usual_sms = count_sms(first_gpu(system.cluster()));
    for (const RankTimeline& timeline : workload_.timelines) {
      gpus_.emplace_back(timeline.sms > 0 ? timeline.sms : usual_sms, system.costs().overlap);
      Time& delay = delays_.emplace_back();
      for (const LateStart& late : system.job().late_starts) {
        if (std::ranges::binary_search(timeline.ranks, late.rank)) delay = std::max(delay, late.delay);
      }
      begins.push_back(timeline.begin + delay);
    }
    now_ = std::ranges::min(begins);
    for (int task = 0; task < std::ssize(times_); ++task) {
      times_[task].start = begins[workload_.tasks[task].timeline];
      states_[task].waits = static_cast<int>(workload_.tasks[task].after.size());
      if (states_[task].waits == 0) events_.push({times_[task].start, Event::Kind::start, task});
    }
  }

  std::vector<TaskTimes> run() {
    if (progress_ != nullptr) progress_->total += static_cast<int>(times_.size());
    while (true) {
      // A call that was foreseen to run until now may turn out, once simulated, to have ended just before.
      if (const auto end = links_.take_next_end(events_.empty() ? Time::never() : events_.top().at)) {
        now_ = std::max(now_, end->at);
        end_transfer(end->meeting);
      } else if (events_.empty()) {
        break;
      } else {
        const Event event = events_.top();
        events_.pop();
        now_ = event.at;
        handle(event);
      }
    }
    if (std::ranges::any_of(states_, [](const TaskState& state) { return !state.has_ended; }))
      refuse_deadlock();
    return std::move(times_);
  }

 private:
  struct Event {
    enum class Kind { end_of_compute, end_of_meeting, end_of_sending, start };

    Time at;
    Kind kind;
    int index;

    auto operator<=>(const Event&) const = default;
  };
  struct TaskState {
    int waits = 0;  // for its dependencies, and once it has started for its meetings
    int channels = 0;
    bool has_started = false;
    bool has_ended = false;
    Time compute_before;  // of its GPU, when its call began to move data
  };
  struct MeetingState {
    std::size_t arrived = 0;
    int last_task = 0;  // to arrive
    Time complete;
    bool sender_has_left = false;
  };

  SharedGpu& gpu_of(int task) { return gpus_[workload_.tasks[task].timeline]; }
  CallOnGpu call_of(const Meeting& meeting) const {
    return meeting.call ? calls_[*meeting.call] : CallOnGpu{meeting.channels};
  }

  void handle(const Event& event) {
    switch (event.kind) {
      case Event::Kind::start: return start(event.index);
      case Event::Kind::end_of_meeting: return end_meeting(event.index);
      case Event::Kind::end_of_sending: return end_sending(event.index);
      case Event::Kind::end_of_compute:
        // Its end moves whenever channels come or go.
        if (states_[event.index].has_ended || times_[event.index].end != now_) return;
        gpu_of(event.index).end(event.index, now_);
        return end(event.index);
    }
  }

  void expect_end(const SharedGpu::Running& compute) {
    times_[compute.task].end = compute.end(now_);
    events_.push({times_[compute.task].end, Event::Kind::end_of_compute, compute.task});
  }

  void change_load(int task, const ChannelLoad& load, int sign) {
    for (const SharedGpu::Running& compute : gpu_of(task).change_load(load, sign, now_)) expect_end(compute);
  }

  void start(int task) {
    const Task& work = workload_.tasks[task];
    TaskState& state = states_[task];
    times_[task].working = now_;
    state.has_started = true;
    if (!work.operation) return end(task);
    if (!workload_.communicates(work)) return expect_end(gpu_of(task).start(task, work, now_));
    for (const int index : meetings_of_[task]) {
      const Meeting& meeting = workload_.meetings[index];
      const CallOnGpu call = call_of(meeting);
      ++state.waits;
      state.channels = std::max(state.channels, call.channels);
      if (call.message && call.message->fits_buffers && task == meeting.tasks.front())
        events_.push({now_ + call.message->sending, Event::Kind::end_of_sending, index});
      if (++meetings_[index].arrived == meeting.tasks.size()) begin_transfer(index, task);
    }
    change_load(task, {1.0 * state.channels}, 1);
  }

  Time& idle_since(const Meeting& message) {
    const std::pair connection(workload_.tasks[message.tasks.front()].timeline,
                               workload_.tasks[message.tasks.back()].timeline);
    return connections_.try_emplace(connection, times_[message.tasks.front()].start).first->second;
  }

  void begin_transfer(int index, int task) {
    const Meeting& meeting = workload_.meetings[index];
    meetings_[index].last_task = task;
    meetings_[index].complete = now_;
    if (!meeting.call) return events_.push({now_ + meeting.recorded, Event::Kind::end_of_meeting, index});
    Time begin = now_;
    if (const std::optional<CallOnGpu::Message>& message = calls_[*meeting.call].message) {
      begin = std::min(now_, std::max({now_ - message->head_start, times_[meeting.tasks.front()].start,
                                       idle_since(meeting)}));
      if (!message->fits_buffers)
        events_.push({std::max(now_, begin + message->sending), Event::Kind::end_of_sending, index});
    }
    for (const int member : meeting.tasks) {
      states_[member].compute_before = gpu_of(member).busy(now_);
      change_load(member, {0, calls_[*meeting.call].memory}, 1);
    }
    links_.start(index, *meeting.call, begin);
  }

  /// The links are done with it. The time that its channels lost to compute comes on top.
  void end_transfer(int index) {
    const Meeting& meeting = workload_.meetings[index];
    const CallOnGpu call = call_of(meeting);
    if (call.message) idle_since(meeting) = now_;
    Time beside_compute;
    for (const int member : meeting.tasks) {
      beside_compute = std::max(beside_compute, gpu_of(member).busy(now_) - states_[member].compute_before);
      change_load(member, {0, call.memory}, -1);
    }
    events_.push({now_ + beside_compute.scaled(call.slowdown), Event::Kind::end_of_meeting, index});
  }

  /// A message that shares its links drains its buffers later than was foreseen, so its sender stays.
  void end_sending(int index) {
    const Meeting& meeting = workload_.meetings[index];
    const bool may_leave = call_of(meeting).message.value().fits_buffers || links_.is_alone(index);
    if (may_leave && !std::exchange(meetings_[index].sender_has_left, true))
      leave(index, meeting.tasks.front());
  }

  void end_meeting(int index) {
    const std::span<const int> tasks = workload_.meetings[index].tasks;
    for (const int task : tasks.subspan(std::exchange(meetings_[index].sender_has_left, true) ? 1 : 0))
      leave(index, task);
  }

  void leave(int index, int task) {
    if (--states_[task].waits > 0) return;
    const Meeting& meeting = workload_.meetings[index];
    const std::optional<CallOnGpu::Message> message = call_of(meeting).message;
    const bool needed_peers = !message || !message->fits_buffers || task != meeting.tasks.front();
    if (needed_peers && meetings_[index].complete > times_[task].start) {
      times_[task].working = meetings_[index].complete;
      times_[task].held_by = meetings_[index].last_task;
    }
    change_load(task, {1.0 * states_[task].channels}, -1);
    end(task);
  }

  void end(int task) {
    times_[task].end = now_;
    states_[task].has_ended = true;
    const Task& work = workload_.tasks[task];
    for (auto [follower, lag] : followers_[task]) {
      // A late rank's host is late at the start of each step.
      if (!work.operation)
        lag += delays_[work.timeline] * std::max(workload_.tasks[follower].step - work.step, 0);
      if (TaskTimes& times = times_[follower]; now_ + lag >= times.start) {
        times.start = now_ + lag;
        times.held_by = task;
      }
      if (--states_[follower].waits == 0)
        events_.push({times_[follower].start, Event::Kind::start, follower});
    }
    if (progress_ == nullptr) return;
    ++progress_->done;
    progress_->throw_if_cancelled();
  }

  [[noreturn]] void refuse_deadlock() const {
    constexpr int most_named = 4;
    const auto name = [&](int task) {
      return fmt::format("{} on rank {}", workload_.label(task),
                         workload_.timelines[workload_.tasks[task].timeline].rank);
    };
    std::string text;
    int named = 0;
    for (const Meeting& meeting : workload_.meetings) {
      const auto there = std::ranges::find_if(
          meeting.tasks, [&](int task) { return states_[task].has_started && !states_[task].has_ended; });
      const auto absent =
          std::ranges::find_if(meeting.tasks, [&](int task) { return !states_[task].has_started; });
      if (there == meeting.tasks.end() || absent == meeting.tasks.end() || named++ >= most_named) continue;
      text += fmt::format("{} {} waits for {}", named == 1 ? ":" : ";", name(*there), name(*absent));
    }
    throw CannotRun(fmt::format("the ranks would wait for each other for ever{}", text));
  }

  const Workload& workload_;
  CallsInFlight links_;
  Progress* progress_;
  ListsByTask<Dependency> followers_;
  ListsByTask<int> meetings_of_;
  std::vector<CallOnGpu> calls_;
  std::vector<SharedGpu> gpus_;  // by timeline
  std::vector<Time> delays_;     // the same
  std::vector<TaskTimes> times_;
  std::vector<TaskState> states_;
  std::vector<MeetingState> meetings_;
  std::map<std::pair<int, int>, Time> connections_;  // when each last carried a message, by its timelines
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  Time now_;
};

}  // namespace

std::vector<TaskTimes> replay(const System& system, std::span<const GroupCall> calls,
                              std::span<const Timing> alone, CallsInFlight links, Progress* progress) {
  return Replay(system, calls, alone, std::move(links), progress).run();
}

}  // namespace collsim::inline step

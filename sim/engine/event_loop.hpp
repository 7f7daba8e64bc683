#pragma once

#include <cstdint>
#include <vector>

#include "model/base/units.hpp"

namespace collsim::inline engine {

class EventLoop;

/// Something that acts in simulated time. It waits in at most one WaitList.
class Process {
 public:
  explicit Process(EventLoop& loop);
  virtual ~Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Its event has come.
  virtual void resume() = 0;
  /// What it waited for may have been settled. That can lie in the future, so this looks and schedules, no
  /// more.
  virtual void wake() = 0;

 protected:
  Time now() const;
  void resume_at(Time instant);

 private:
  friend class Transfer;
  friend class WaitList;
  EventLoop& loop_;
  std::uint32_t id_;
  Process* next_waiting_ = nullptr;
};

class WaitList {
 public:
  bool empty() const { return first_ == nullptr; }
  void add(Process& process) {
    process.next_waiting_ = first_;
    first_ = &process;
  }
  void wake_all() {
    Process* process = first_;
    first_ = nullptr;
    while (process != nullptr) {
      Process* next = process->next_waiting_;
      process->wake();
      process = next;
    }
  }

 private:
  Process* first_ = nullptr;
};

/// Resumes processes in order of time, and at equal times in order of creation.
class EventLoop {
 public:
  Time now() const { return now_; }
  std::int64_t events() const { return events_; }

  /// When the next event is; never, if there is none.
  Time next_time() const;
  /// Runs one event. False if there is none.
  bool step();

 private:
  friend class Process;
  /// The time in the high half and the process in the low, so that one comparison orders two events.
  __extension__ using Event = unsigned __int128;

  void push(Time instant, std::uint32_t process);
  void sink_from_top(Event event);
  void prefetch_runner_up() const;

  std::vector<Process*> processes_;
  std::vector<Event> heap_;  // four children a node
  /// The running event stays on top until the first new one takes its place, which saves a pass over the
  /// heap.
  bool top_is_spent_ = false;
  Time now_;
  std::int64_t events_ = 0;
};

inline Process::Process(EventLoop& loop)
    : loop_(loop), id_(static_cast<std::uint32_t>(loop.processes_.size())) {
  loop.processes_.push_back(this);
}

inline Time Process::now() const { return loop_.now(); }

inline void Process::resume_at(Time instant) { loop_.push(instant, id_); }

}  // namespace collsim::inline engine

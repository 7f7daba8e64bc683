#pragma once

#include <cstdint>
#include <vector>

#include "model/base/units.hpp"

namespace collsim::inline engine {

class EventLoop;

/// Something that acts in simulated time. It has at most one event, and waits in at most one WaitList.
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
  /// If it has an event already, the earlier of the two stands.
  void resume_at(Time instant);

 private:
  friend class Transfer;
  friend class WaitList;
  EventLoop& loop_;
  std::size_t id_;
  Process* next_waiting_ = nullptr;
};

class WaitList {
 public:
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
  Time next_time() const { return tournament_[1].at; }
  /// Runs one event. False if there is none.
  bool step();

 private:
  friend class Process;

  struct Event {
    Time at = Time::never();
    std::size_t process = 0;
  };

  std::size_t add(Process& process);
  void schedule(Event event);
  void clear(std::size_t process);

  std::vector<Process*> processes_;
  /// A binary tree from index 1, with a leaf for each process and in each node the first event below it.
  /// Unlike a heap's, the path of an update is known ahead, so that its loads do not wait for each other.
  std::vector<Event> tournament_ = std::vector<Event>(2);
  Time now_;
  std::int64_t events_ = 0;
};

inline Process::Process(EventLoop& loop) : loop_(loop), id_(loop.add(*this)) {}

inline Time Process::now() const { return loop_.now(); }

inline void Process::resume_at(Time instant) { loop_.schedule({instant, id_}); }

}  // namespace collsim::inline engine

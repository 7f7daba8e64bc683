#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "validate/run/group/tcp_socket.hpp"

namespace collsim::run::net {

/// Lets workers wake a proxy that sleeps on its sockets. Ringing makes no system call while it is awake.
class Doorbell {
 public:
  Doorbell();

  void ring();
  /// Sleeps until a socket is ready or the bell rings, unless it has rung since the last call.
  void sleep(std::vector<pollfd> sockets, Time limit);

 private:
  enum class State { quiet, rung, asleep };
  FileDescriptor event_;
  std::atomic<State> state_ = State::quiet;
};

/// Pins the threads of a rank: the proxy to the first core, and the others to the rest in turn.
class Pinning {
 public:
  /// With no cores, the scheduler places the threads.
  explicit Pinning(std::vector<int> cores) : cores_(std::move(cores)) {}

  void pin_proxy() const;
  void pin_worker(std::thread& thread);

 private:
  std::vector<int> cores_;
  std::size_t workers_ = 0;
};

/// A thread that does the proxy's jobs in order, and rings after each.
class Worker {
 public:
  /// Counts the jobs up to and including one.
  using Ticket = std::int64_t;

  Worker(Doorbell& doorbell, Pinning& pinning);
  /// Waits for a job that is under way, and drops the others.
  ~Worker() { stop(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// After the job, the thread looks for another for `patience` before it sleeps.
  Ticket start(std::function<void()> job, Time patience = {});
  /// Throws what a job threw.
  bool has_finished(Ticket ticket) const;

 private:
  struct Job {
    std::function<void()> run;
    Time patience;
  };

  /// Empty once the worker is stopped.
  std::optional<Job> next_job();
  void serve();
  void stop();

  Doorbell& doorbell_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::deque<Job> jobs_;
  bool stopping_ = false;
  std::atomic<Ticket> started_ = 0;
  std::atomic<Ticket> finished_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace collsim::run::net

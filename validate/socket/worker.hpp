#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "validate/socket/stream.hpp"

namespace collsim::net {

/// Lets workers wake a proxy that sleeps on its sockets. Ringing makes no system call while it is awake.
class Doorbell {
 public:
  Doorbell();

  void ring();
  /// Sleeps until a socket is ready or the bell rings, unless it has rung since the last call.
  void sleep(std::vector<pollfd> sockets, Time limit);

 private:
  enum class State { quiet, rung, asleep };
  Descriptor event_;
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

/// A thread that sleeps until the proxy starts it, does its job once, and rings.
class Worker {
 public:
  Worker(std::function<void()> job, Doorbell& doorbell, Pinning& pinning);
  /// Waits for a job that is under way.
  ~Worker() { stop(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void start();
  /// Throws what the job threw.
  bool busy() const;

 private:
  void serve();
  void stop();

  std::function<void()> job_;
  Doorbell& doorbell_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::atomic<bool> busy_ = false;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace collsim::net

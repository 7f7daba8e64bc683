#pragma once

#include <algorithm>
#include <vector>

#include "sim/engine/resource.hpp"

namespace collsim::inline timing {

/// Cores that threads compete for. Proxies spin all the time, and a socket thread does while it has a task,
/// working or not, so all of them count.
class Cores {
 public:
  Cores(Resource& all, int count) : all_(all), count_(count) {}

  void add_proxy() { ++proxies_; }
  int add_socket_thread() {
    threads_.emplace_back();
    return static_cast<int>(threads_.size()) - 1;
  }

  void keep_busy(int thread, Time until) {
    threads_[thread].works_until = std::max(threads_[thread].works_until, until);
  }
  void spin_until(int thread, Time instant) { threads_[thread].spins_until = instant; }

  /// When the cores, all working together, are through with a proxy's work and all that came before it.
  Time serve_proxy(Time now, Time work) { return all_.reserve(now, work / count_); }
  /// The same for a socket thread's, which has to leave the proxies their turns.
  Time serve_thread(Time now, Time work) { return all_.reserve(now, joint_time(work)); }
  Time joint_time(Time thread_work) const { return thread_work.scaled(1 + 1.0 * proxies_ / count_) / count_; }
  Resource& all() const { return all_; }

  /// How many threads want each core at `now`. Under a half, nothing depends on it, and it may be too high.
  double demand(Time now) const {
    std::int64_t threads = std::ssize(threads_);
    if (2 * (proxies_ + threads) > count_)
      threads = std::ranges::count_if(threads_, [&](const Thread& thread) {
        return std::max(thread.works_until, thread.spins_until) > now;
      });
    return static_cast<double>(proxies_ + threads) / count_;
  }

 private:
  struct Thread {
    Time works_until;
    Time spins_until;
  };

  Resource& all_;
  int count_;
  int proxies_ = 0;
  std::vector<Thread> threads_;  // the socket threads
};

}  // namespace collsim::inline timing

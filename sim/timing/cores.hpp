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
    busy_until_.emplace_back();
    return static_cast<int>(busy_until_.size()) - 1;
  }

  void keep_busy(int thread, Time until) { busy_until_[thread] = std::max(busy_until_[thread], until); }

  /// When the cores, all working together, are through with a proxy's work and all that came before it.
  Time serve_proxy(Time now, Time work) { return all_.reserve(now, work / count_); }
  /// The same for a socket thread's, which has to leave the proxies their turns.
  Time serve_thread(Time now, Time work) {
    return serve_proxy(now, work.scaled(1 + 1.0 * proxies_ / count_));
  }

  /// How many threads want each core at `now`. Under a half, nothing depends on it, and it may be too high.
  double demand(Time now) const {
    std::int64_t threads = std::ssize(busy_until_);
    if (2 * (proxies_ + threads) > count_)
      threads = std::ranges::count_if(busy_until_, [&](Time until) { return until > now; });
    return static_cast<double>(proxies_ + threads) / count_;
  }

 private:
  Resource& all_;
  int count_;
  int proxies_ = 0;
  std::vector<Time> busy_until_;  // by socket thread
};

}  // namespace collsim::inline timing

#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace collsim::inline base {

/// Calls `work(i)` for each i below `count`, starting in order, on up to `jobs` threads. If any throws, no
/// more are started and the failure with the lowest i is rethrown, so the outcome does not depend on the
/// thread count.
template <class Work>
void parallel_for(std::size_t count, int jobs, Work work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        work(i);
      } catch (...) {
        failures[i] = std::current_exception();
        next = count;
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min(count, static_cast<std::size_t>(jobs))) helpers.emplace_back(serve);
    serve();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace collsim::inline base

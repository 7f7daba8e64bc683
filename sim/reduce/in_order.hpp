#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace collsim::inline reduce {

/// Passes on the indexes of items that threads finish in any order: each once, ascending, and up to the first
/// that fails. So what is passed on does not depend on the number of threads.
class InOrder {
 public:
  InOrder(std::size_t count, std::function<void(std::size_t)> pass_on)
      : pass_on_(std::move(pass_on)), finished_(count), end_(count) {}

  /// False once the item, or one before it, has failed.
  bool awaits(std::size_t index) {
    const std::scoped_lock lock(mutex_);
    return index < end_;
  }

  void add(std::size_t index) {
    const std::scoped_lock lock(mutex_);
    finished_[index] = true;
    try {
      for (; next_ < end_ && finished_[next_]; ++next_) pass_on_(next_);
    } catch (...) {
      end_at(next_, std::current_exception());
    }
  }

  void fail(std::size_t index, std::exception_ptr failure) {
    const std::scoped_lock lock(mutex_);
    if (index < end_) end_at(index, std::move(failure));
  }

  /// For when the threads have ended.
  void rethrow_first_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void end_at(std::size_t index, std::exception_ptr failure) {
    end_ = index;
    failure_ = std::move(failure);
  }

  std::function<void(std::size_t)> pass_on_;
  std::mutex mutex_;
  std::vector<bool> finished_;
  std::size_t next_ = 0;
  std::size_t end_;
  std::exception_ptr failure_;  // of the item at the end
};

}  // namespace collsim::inline reduce

#include "sim/engine/event_loop.hpp"

#include <algorithm>
#include <stdexcept>

namespace collsim::inline engine {

bool EventLoop::step() {
  if (top_is_spent_) {
    top_is_spent_ = false;
    const Event last = heap_.back();
    heap_.pop_back();
    if (!heap_.empty()) sink_from_top(last);
  }
  if (heap_.empty()) return false;
  const Event event = heap_.front();
  top_is_spent_ = true;
  prefetch_runner_up();
  now_ = Time::from_whole_ps(static_cast<std::int64_t>(event >> 64U));
  ++events_;
  processes_[static_cast<std::uint32_t>(event)]->resume();
  return true;
}

Time EventLoop::next_time() const {
  const std::ptrdiff_t first = top_is_spent_ ? 1 : 0;
  const std::ptrdiff_t end = std::min<std::ptrdiff_t>(std::ssize(heap_), top_is_spent_ ? 5 : 1);
  if (first >= end) return Time::never();
  const Event next = *std::min_element(heap_.begin() + first, heap_.begin() + end);
  return Time::from_whole_ps(static_cast<std::int64_t>(next >> 64U));
}

/// The process after this one is nearly always known already, and loading it now hides its cache misses.
void EventLoop::prefetch_runner_up() const {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t usual_size = 10 * cache_line;
  if (heap_.size() < 5) return;
  const Event next = std::min({heap_[1], heap_[2], heap_[3], heap_[4]});
  const auto* process = reinterpret_cast<const char*>(processes_[static_cast<std::uint32_t>(next)]);
  for (std::size_t offset = 0; offset < usual_size; offset += cache_line)
    __builtin_prefetch(process + offset);
}

void EventLoop::push(Time instant, std::uint32_t process) {
  if (instant < now_) throw std::logic_error("simulated time ran backwards or past its range of 106 days");
  const Event event = Event{static_cast<std::uint64_t>(instant.ps())} << 64U | process;
  if (top_is_spent_) {
    top_is_spent_ = false;
    sink_from_top(event);
    return;
  }
  std::size_t place = heap_.size();
  heap_.push_back(event);
  for (; place > 0 && event < heap_[(place - 1) / 4]; place = (place - 1) / 4)
    heap_[place] = heap_[(place - 1) / 4];
  heap_[place] = event;
}

void EventLoop::sink_from_top(Event event) {
  const std::size_t size = heap_.size();
  std::size_t place = 0;
  for (std::size_t first = 1; first < size; first = 4 * place + 1) {
    std::size_t least = first;
    if (first + 3 < size) {
      // Arithmetic on the comparisons keeps branches, which would be unpredictable, out of this.
      const std::size_t left = first + static_cast<std::size_t>(heap_[first + 1] < heap_[first]);
      const std::size_t right = first + 2 + static_cast<std::size_t>(heap_[first + 3] < heap_[first + 2]);
      least = left + (right - left) * static_cast<std::size_t>(heap_[right] < heap_[left]);
    } else {
      for (std::size_t child = first + 1; child < size; ++child)
        least = heap_[child] < heap_[least] ? child : least;
    }
    if (event < heap_[least]) break;
    heap_[place] = heap_[least];
    place = least;
  }
  heap_[place] = event;
}

}  // namespace collsim::inline engine

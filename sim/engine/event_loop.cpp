#include "sim/engine/event_loop.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace collsim::inline engine {
namespace {

/// The process after the running one is nearly always known already, and loading it now hides its cache
/// misses.
void prefetch(const Process* process) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t usual_size = 10 * cache_line;
#pragma GCC unroll 10
  for (std::size_t offset = 0; offset < usual_size; offset += cache_line)
    __builtin_prefetch(reinterpret_cast<const char*>(process) + offset);
}

}  // namespace

bool EventLoop::step() {
  const Event event = tournament_[1];
  if (event.at == Time::never()) return false;
  clear(event.process);
  prefetch(processes_[tournament_[1].process]);
  now_ = event.at;
  ++events_;
  processes_[event.process]->resume();
  return true;
}

std::size_t EventLoop::add(Process& process) {
  const std::size_t leaves = tournament_.size() / 2;
  if (processes_.size() == leaves) {
    const std::vector<Event> full = std::exchange(tournament_, std::vector<Event>(4 * leaves));
    for (std::size_t leaf = leaves; leaf < full.size(); ++leaf) {
      if (full[leaf].at != Time::never()) schedule(full[leaf]);
    }
  }
  processes_.push_back(&process);
  return processes_.size() - 1;
}

void EventLoop::schedule(Event event) {
  if (event.at < now_) throw std::logic_error("simulated time ran backwards or past its range of 106 days");
  for (std::size_t node = tournament_.size() / 2 + event.process; node > 0; node /= 2) {
    Event& first = tournament_[node];
    if (first.at.ps() - static_cast<std::int64_t>(first.process < event.process) < event.at.ps()) return;
    first = event;
  }
}

void EventLoop::clear(std::size_t process) {
  std::size_t node = tournament_.size() / 2 + process;
  Event first;
  for (; node > 1; node /= 2) {
    tournament_[node] = first;
    // The left one wins a tie. Arithmetic keeps branches, which would be unpredictable, out of this.
    const Event rival = tournament_[node ^ 1U];
    const bool wins = rival.at.ps() - static_cast<std::int64_t>(node & 1U) < first.at.ps();
    first.process ^= (first.process ^ rival.process) & -static_cast<std::size_t>(wins);
    first.at = Time::from_whole_ps(std::min(first.at.ps(), rival.at.ps()));
  }
  tournament_[1] = first;
}

}  // namespace collsim::inline engine

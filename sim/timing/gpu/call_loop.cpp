#include "sim/timing/gpu/call_loop.hpp"

#include <cmath>

namespace collsim::inline timing {
namespace {

/// How far two estimates of the loop's time may differ, and ranks' periods, for the calls to count as
/// periodic.
constexpr double estimate_tolerance = 0.002;
constexpr double period_tolerance = 0.01;
constexpr std::size_t many_threads = 64;

}  // namespace

CallLoop::CallLoop(const Job& job, const std::vector<Time>& launch_costs, Time final_wait, Measure measure,
                   bool exact)
    : job_(job), final_wait_(final_wait), measure_(measure), exact_(exact), launches_(launch_costs.size()) {
  const auto per_thread = static_cast<std::size_t>(job.gpus_per_thread);
  for (std::size_t first = 0; first < launch_costs.size(); first += per_thread) {
    Time elapsed;
    for (std::size_t rank = first; rank < first + per_thread; ++rank) {
      launches_[rank].first = elapsed += launch_costs[rank];
    }
    for (std::size_t rank = first; rank < first + per_thread; ++rank) launches_[rank].period = elapsed;
  }
  for (const LateStart& late : job.late_starts) {
    const std::size_t first = late.rank - late.rank % per_thread;
    for (std::size_t rank = first; rank < first + per_thread; ++rank)
      launches_[rank].delay = std::max(launches_[rank].delay, late.delay);
    last_start_ = std::max(last_start_, late.delay);
  }
}

std::optional<Stamp> CallLoop::launched(int rank, int call) const {
  if (call == job_.iterations) return std::nullopt;
  Stamp stamp;
  stamp.advance(launch_time(rank, call), Limit::launch);
  return stamp;
}

void CallLoop::call_ended(int rank, int index, const Stamp& stamp) {
  if (index == std::ssize(calls_))
    calls_.push_back({{}, std::vector<Time>(launches_.size() / job_.gpus_per_thread)});
  CallEndings& call = calls_[index];
  call.last.wait_for(stamp);
  Time& of_thread = call.by_thread[rank / job_.gpus_per_thread];
  of_thread = std::max(of_thread, stamp.at());
  if (++call.ranks < std::ssize(launches_) || answer_) return;
  ++calls_ended_;
  if (measure_ == Measure::first_call) {
    answer_ = call.last.at();
  } else {
    conclude();
  }
}

/// Carries each thread's period over the later half of the calls so far on to the last call.
void CallLoop::conclude() {
  const int half = calls_ended_ / 2;
  const std::vector<Time>& latest = calls_[calls_ended_ - 1].by_thread;
  double total_us = 0;
  double most_us = 0;
  Time shortest = Time::never();
  Time longest;
  bool all_started = true;  // Until then, a thread that runs ahead has a pace that it cannot keep.
  for (std::size_t thread = 0; thread < latest.size(); ++thread) {
    const Time earlier = half == 0 ? Time() : calls_[half - 1].by_thread[thread];
    const Time period = (latest[thread] - earlier) / (calls_ended_ - half);
    all_started = all_started && earlier >= last_start_;
    shortest = std::min(shortest, period);
    longest = std::max(longest, period);
    const double us = (latest[thread] + final_wait_).us() + period.us() * (job_.iterations - calls_ended_);
    total_us += us;
    most_us = std::max(most_us, us);
  }
  const Time estimate = Time::from_us(
      (measure_ == Measure::slowest_thread ? most_us : total_us / static_cast<double>(latest.size())) /
      job_.iterations);
  const double spread = ratio(longest, shortest) - 1;
  const bool settled = std::abs(ratio(estimate, previous_estimate_) - 1) < estimate_tolerance;
  // Many threads that all end this call as they ended the one before will do so again.
  const bool same_pattern =
      latest.size() >= many_threads && spread < period_tolerance / 2 && calls_ended_ - half == 1;
  // Calls that queued up behind a late rank go faster than the host launches more, but only while they last.
  const bool catching_up = ratio(longest, launch_period()) < 1 - estimate_tolerance;
  const bool periodic = calls_ended_ > 1 && all_started && !catching_up && spread < period_tolerance &&
                        (settled || same_pattern);
  previous_estimate_ = estimate;
  if (calls_ended_ == most_calls_ || (periodic && !exact_)) answer_ = estimate;
}

}  // namespace collsim::inline timing

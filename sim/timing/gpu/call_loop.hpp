#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "model/scenario/scenario.hpp"
#include "sim/timing/gpu/launcher.hpp"

namespace collsim::inline timing {

/// What a loop gives as the time of a call.
enum class Measure {
  mean,            // over calls and threads, as nccl-tests prints it
  slowest_thread,  // its mean over calls, for ranks whose work is unlike
  first_call,      // its end on the last rank
};

/// nccl-tests' timed loop: each host thread launches calls back to back on its GPUs, without waiting for
/// them, and then waits for the last.
class CallLoop final : public Launcher {
 public:
  /// `launch_costs` is the host's time to launch one call, by rank. Unless `exact`, the loop has its answer
  /// as soon as calls repeat at a steady period.
  CallLoop(const Job& job, const std::vector<Time>& launch_costs, Time final_wait, Measure measure,
           bool exact);

  Time launch_time(int rank, int call) const {
    return launches_[rank].delay + launches_[rank].first + launches_[rank].period * call;
  }
  /// It has its answer after so many calls at the latest, steady or not.
  void end_after(int calls) { most_calls_ = std::min(calls, job_.iterations); }

  std::optional<Stamp> launched(int rank, int call) const override;
  void call_ended(int rank, int index, const Stamp& stamp) override;

  /// The time that nccl-tests would print, once it is known.
  const std::optional<Time>& time_per_call() const { return answer_; }
  /// Whether that time carries the calls so far on to the last.
  bool was_projected() const { return measure_ != Measure::first_call && calls_ended_ < job_.iterations; }
  /// The longest that a thread takes to launch one call on all its GPUs.
  Time launch_period() const { return std::ranges::max(launches_, {}, &Launch::period).period; }
  /// The calls that every rank has ended, and the last ending among them.
  int calls_ended() const { return calls_ended_; }
  const Stamp& last_ending() const { return calls_[calls_ended_ - 1].last; }

 private:
  struct Launch {
    Time first;
    Time period;
    Time delay;
  };
  struct CallEndings {
    Stamp last;
    std::vector<Time> by_thread;
    int ranks = 0;
  };

  void conclude();

  Job job_;
  int most_calls_ = job_.iterations;
  Time final_wait_;
  Measure measure_;
  bool exact_;
  std::vector<Launch> launches_;  // by rank
  std::vector<CallEndings> calls_;
  int calls_ended_ = 0;
  Time last_start_;
  Time previous_estimate_;
  std::optional<Time> answer_;
};

}  // namespace collsim::inline timing

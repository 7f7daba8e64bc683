#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "sim/reduce/choose.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline step {

class SharedRun;

/// Times the collectives of a workload that meet on their links, by simulating them together. An episode
/// lasts while any of them runs. Unless `options.exact`, one that repeats an earlier one is not simulated
/// again, and one that repeats from machine to machine is simulated on the first few.
class Overlap {
 public:
  struct End {
    int task;
    Time at;
  };

  Overlap(const System& system, std::span<const GroupCall> calls, const SimulationOptions& options);
  ~Overlap();

  /// `start` may lie in the past, for a call that has had its links to itself until now.
  void add(int task, int call, Time start);
  /// The call that ends next, if that is no later than `horizon`. Nothing may be added before either.
  std::optional<End> take_next_end(Time horizon);

  Stats stats() const;
  /// Whether some episode had no period, and the calls that were the reason, if any were.
  bool simulated_every_rank() const { return simulated_every_rank_; }
  const std::set<int>& unfolded() const { return unfolded_; }

 private:
  struct Member {
    int task;
    int call;
    Time start;
  };
  /// What is known of an episode for as long as no more calls join it, in times since its start.
  struct History {
    std::map<int, Time> ends;  // by member
    Time complete_until = Time::from_whole_ps(-1);
  };

  Time origin() const { return members_.front().start; }
  void extend_history(const Member& member);
  void catch_up();
  void drop_run();

  const System& system_;
  std::span<const GroupCall> calls_;
  SimulationOptions options_;

  std::vector<Member> members_;  // of the episode, by start
  std::set<int> member_calls_;
  std::vector<int> running_;  // members
  /// A tree of episodes: each history follows from the one before it, by a call that starts at an offset.
  std::map<std::tuple<std::size_t, int, Time>, std::size_t> successors_;
  std::vector<History> histories_{1};
  std::size_t history_ = 0;

  std::unique_ptr<SharedRun> run_;
  Stats dropped_;
  bool simulated_every_rank_ = false;
  std::set<int> unfolded_;
};

}  // namespace collsim::inline step

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "sim/reduce/choose.hpp"
#include "sim/step/sharing/link_sharing.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline step {

class SharedRun;

/// Times overlaps by simulating their calls together. Unless `options.exact`, an episode that repeats an
/// earlier one is not simulated again, and one that repeats from machine to machine is simulated on the first
/// few.
class SharingByEvents final : public LinkSharing {
 public:
  SharingByEvents(const System& system, std::span<const GroupCall> calls, const SimulationOptions& options);
  ~SharingByEvents() override;

  void add(int meeting, int call, Time start) override;
  std::optional<End> take_next_end(Time horizon) override;
  Stats stats() const;

 private:
  struct Member {
    int meeting;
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
};

}  // namespace collsim::inline step

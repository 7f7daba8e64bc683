#pragma once

#include <map>
#include <set>
#include <span>

#include "sim/reduce/choose.hpp"
#include "sim/step/sharing/link_sharing.hpp"

namespace collsim::inline step {

/// Says when the calls that are moving data end. Each takes its time alone until another could meet it on a
/// link, and from then on `sharing` times it.
class CallsInFlight {
 public:
  /// With no `sharing`, calls never meet. If `always_shared`, it times them all.
  CallsInFlight(std::span<const GroupCall> calls, std::span<const Timing> alone, LinkSharing* sharing,
                bool always_shared)
      : calls_(calls), alone_(alone), sharing_(sharing), always_shared_(always_shared) {}

  /// `begin` may lie in the past.
  void start(int meeting, int call, Time begin);
  /// Whether it is running, and has met no other call.
  bool is_alone(int meeting) const { return running_alone_.contains(meeting); }
  /// The call that ends next, if that is no later than `horizon`.
  std::optional<LinkSharing::End> take_next_end(Time horizon);

 private:
  bool may_meet(int a, int b) const;

  std::span<const GroupCall> calls_;
  std::span<const Timing> alone_;
  LinkSharing* sharing_;
  bool always_shared_;
  std::map<int, int> call_of_;  // by meeting
  std::map<int, int> running_;  // how many meetings make each call
  std::set<int> running_alone_;
  std::set<std::pair<Time, int>> foreseen_;  // the ends of those that are alone
};

}  // namespace collsim::inline step

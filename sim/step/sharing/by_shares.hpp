#pragma once

#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sim/step/sharing/fair_shares.hpp"
#include "sim/step/sharing/link_sharing.hpp"

namespace collsim::inline step {

/// Times overlaps from their calls' times alone and their fair shares of links, which change whenever a call
/// starts or ends.
class SharingByShares final : public LinkSharing {
 public:
  /// Its calls, each with its start after that of the first.
  using Episode = std::vector<std::pair<int, Time>>;

  /// `alone` has a timing for each call.
  SharingByShares(const System& system, std::span<const GroupCall> calls, std::span<const Timing> alone,
                  const SimulationOptions& options)
      : calls_(calls), alone_(alone), shares_(system, calls, alone, options) {}

  void add(int meeting, int call, Time start) override;
  std::optional<End> take_next_end(Time horizon) override;
  /// Those that have ended, each kind once.
  const std::set<Episode>& episodes() const { return episodes_; }
  /// Whether two of its calls have run on one group at once.
  bool splits_a_group() const { return splits_a_group_; }

 private:
  struct Running {
    int meeting;
    int call;
    Time left;  // if it went on alone
    double speed = 1;
  };

  void update_speeds();
  void advance_to(Time instant);

  std::span<const GroupCall> calls_;
  std::span<const Timing> alone_;
  FairShares shares_;
  Time now_;
  std::vector<Running> running_;
  bool splits_a_group_ = false;
  Time origin_;
  Episode episode_;
  std::set<Episode> episodes_;
};

}  // namespace collsim::inline step

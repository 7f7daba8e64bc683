#pragma once

#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sim/step/fair_shares.hpp"
#include "sim/step/overlap.hpp"

namespace collsim::inline step {

/// Times overlaps from their calls' times alone and their fair shares of links, which change whenever a call
/// starts or ends.
class OverlapByShares final : public Overlap {
 public:
  /// Its calls, each with its start after that of the first.
  using Episode = std::vector<std::pair<int, Time>>;

  /// `alone` has a timing for each call.
  OverlapByShares(const System& system, std::span<const GroupCall> calls, std::span<const Timing> alone,
                  const SimulationOptions& options)
      : alone_(alone), shares_(system, calls, alone, options) {}

  void add(int task, int call, Time start) override;
  std::optional<End> take_next_end(Time horizon) override;
  /// Those that have ended, each kind once.
  const std::set<Episode>& episodes() const { return episodes_; }

 private:
  struct Running {
    int task;
    int call;
    Time left;  // if it went on alone
  };

  const std::map<int, double>& speeds();
  void advance_to(Time instant);

  std::span<const Timing> alone_;
  FairShares shares_;
  Time now_;
  std::vector<Running> running_;
  Time origin_;
  Episode episode_;
  std::set<Episode> episodes_;
};

}  // namespace collsim::inline step

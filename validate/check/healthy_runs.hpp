#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "validate/check/expectation.hpp"
#include "validate/check/fleet/roster.hpp"
#include "validate/check/predictions.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// What a run would be on a healthy cluster.
struct HealthyRun {
  Expectation expectation;
  std::vector<Call> calls;
  CheckedRun blank;                   // with no measured time and no verdict
  std::vector<std::string> unbacked;  // why its prediction is in doubt
};

/// Plans and predicts once for all the runs that differ only in their times and the names of their hosts.
class HealthyRuns {
 public:
  /// Puts the roster's hosts on the runs' cluster.
  HealthyRuns(const std::vector<logs::TestRun>& runs, Value scenario, Roster& roster, Warnings& warnings);

  Forecast forecast() const;
  void predict(const RunOptions& options, Warnings& warnings);
  /// Null for a run with nothing to set beside a prediction.
  const HealthyRun* of(std::size_t run) const { return of_run_[run]; }

 private:
  std::deque<HealthyRun> distinct_;
  std::vector<const HealthyRun*> of_run_;
};

}  // namespace collsim::check

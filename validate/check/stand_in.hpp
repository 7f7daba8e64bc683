#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/reduce/run.hpp"
#include "validate/check/expectation.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// What makes a healthy call of a large job cheaper to predict, at an error that is small beside the expected
/// range. Empty for most.
KeyChanges economies(const System& system, const Call& call);

/// A job that is cheap to simulate, and that a fault slows by about as much as the real one: a few of its
/// nodes, a few of its sizes and a few calls. With a fault no node can stand for another, so the real one may
/// take minutes.
class StandIn {
 public:
  StandIn(const PlannedScenario& healthy, const std::vector<CheckedPoint>& points, const RunOptions& options);

  const System& system() const { return healthy_->system; }
  bool is_smaller() const;
  /// The points that it can time, largest first.
  const std::vector<std::size_t>& probes() const { return probes_; }
  /// The real job's time with a change, at so many of the probes. Empty if it could not run so.
  std::vector<Time> times_with(const KeyChanges& change, std::size_t count) const;

 private:
  /// Roughly the real job's time at a probe, from a small one that makes the choice of the real one's plan.
  Time estimate(const System& small, const Plan& real, std::size_t probe) const;

  const PlannedScenario& real_;
  const std::vector<CheckedPoint>& points_;
  Progress* progress_;
  std::unique_ptr<const PlannedScenario> healthy_;
  std::vector<std::size_t> probes_;
  std::vector<Time> times_;  // the healthy estimate at each
};

}  // namespace collsim::check

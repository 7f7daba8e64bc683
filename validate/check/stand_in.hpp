#pragma once

#include <vector>

#include "sim/reduce/smaller_job.hpp"
#include "validate/check/expectation.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

Edits edits_for(const SmallerJob& job);

/// A job that is cheap to simulate, and that a fault slows by about as much as the real one: a few of its
/// nodes, a few of its sizes and a few calls.
class StandIn {
 public:
  StandIn(const Experiment& healthy, const std::vector<CheckedPoint>& points, const RunOptions& options);

  const System& system() const { return healthy_.system(); }
  bool is_smaller() const;
  /// The points that it can time, largest first.
  const std::vector<std::size_t>& probes() const { return probes_; }
  const CheckedPoint& probe(std::size_t i) const { return points_[probes_[i]]; }
  /// The real job's time with a change, at so many of the probes. Empty if it could not run so.
  std::vector<Time> times_with(const Edits& change, std::size_t count) const;

 private:
  /// Roughly the real job's time for a call, from a small one that makes the choice of the real one's plan.
  Time estimate(const System& small, const Plan& real, Call call) const;

  const Experiment& real_;
  const std::vector<CheckedPoint>& points_;
  Progress* progress_;
  Experiment healthy_;
  std::vector<std::size_t> probes_;
  std::vector<Time> times_;  // the healthy estimate at each
};

}  // namespace collsim::check

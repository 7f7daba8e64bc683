#pragma once

#include <deque>
#include <memory>

#include "sim/reduce/problem.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// Makes and owns the schedules of one simulation.
class Schedules {
 public:
  explicit Schedules(const System& system) : system_(system) {}

  /// Throws InputError if it would not fit in memory beside those before it.
  const Schedule& add(const Problem& problem);

 private:
  const System& system_;
  std::int64_t lanes_ = 0;
  std::deque<Folding> foldings_;
  std::vector<std::unique_ptr<Schedule>> schedules_;
};

/// Runs a problem on the event engine. The system's other communicators cut the call alike, unless they make
/// their `own_choices`.
Timing simulate_problem(const System& system, const Problem& problem, const SimulationOptions& options,
                        bool own_choices = false);

}  // namespace collsim::inline reduce

#pragma once

#include <deque>
#include <memory>

#include "sim/reduce/problem.hpp"
#include "sim/timing/system.hpp"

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

}  // namespace collsim::inline reduce

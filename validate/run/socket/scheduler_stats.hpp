#pragma once

#include <cstdint>
#include <string>

#include "model/base/units.hpp"

namespace collsim::run::net {

/// What the scheduler has done to the living threads of this process, in total.
struct SchedulerStats {
  Time running;
  Time queued;  // ready to run, with no core
  std::int64_t preemptions = 0;
  std::int64_t sleeps = 0;

  static SchedulerStats now();
  /// The means for each call since `before`.
  std::string describe_since(const SchedulerStats& before, int calls) const;
};

}  // namespace collsim::run::net

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "model/units/units.hpp"
#include "sim/engine/limit.hpp"

namespace collsim {

struct CallRecord;

/// What was really simulated. A transfer is one slice on one connection.
struct Stats {
  std::int64_t calls = 0;
  std::int64_t transfers = 0;
  std::int64_t events = 0;

  Stats& operator+=(const Stats& other) {
    calls += other.calls;
    transfers += other.transfers;
    events += other.events;
    return *this;
  }
};

/// How much one resource worked in a simulation.
struct Load {
  std::string name;
  Time busy;
  double utilisation;
};

/// The predicted time of one call, and where it goes.
struct Timing {
  Time time;  // as nccl-tests prints it: the mean over back-to-back calls and over ranks
  /// The critical path, split by what it waited for. The parts add up to `time`.
  ByLimit<Time> path{};
  ByLimit<std::optional<Load>> busiest;
  Stats stats;
  std::shared_ptr<const CallRecord> record;  // if one was asked for
};

}  // namespace collsim

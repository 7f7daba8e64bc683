#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/base/units.hpp"
#include "sim/engine/limit.hpp"

namespace collsim::inline timing {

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

/// The part whose speeding up shortens a call most.
struct Bottleneck {
  Limit kind;
  std::string name;
  /// What a `Speedup` must speed up. Several kinds if none gains much alone, and then `name` has them
  /// all.
  std::vector<Limit> relief;
};

/// What a time comes from.
enum class Basis { events, whole_messages, recurrence, link_sums };

/// The predicted time of one call, and where it goes.
struct Timing {
  Time time;       // as nccl-tests prints it: the mean over back-to-back calls and over ranks
  Time last_rank;  // the same for the rank that ends last, over the calls that were simulated
  /// The critical path, split by what it waited for. The parts add up to `time`.
  ByLimit<Time> path{};
  ByLimit<std::optional<Load>> busiest;
  /// The shares of the time that the busiest SM and the busiest launching thread would need by themselves.
  double sm_utilisation = 0;
  double host_utilisation = 0;
  Stats stats;
  std::string reduction;                     // what was left out of the simulation, in a few words
  std::shared_ptr<const CallRecord> record;  // if one was asked for
  std::optional<Bottleneck> bottleneck;      // once `find_bottleneck` has looked for it
  Basis basis = Basis::events;
};

}  // namespace collsim::inline timing

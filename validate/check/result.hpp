#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"
#include "sim/engine/limit.hpp"
#include "validate/logs/assumption.hpp"

namespace collsim::check {

enum class Verdict { normal, slow, fast, failed, unknown };
inline constexpr std::array<std::string_view, 5> verdict_names{"normal", "slow", "fast", "failed", "unknown"};
constexpr std::string_view name(Verdict value) { return verdict_names[static_cast<std::size_t>(value)]; }

/// One row of a log, beside what a healthy cluster would print.
struct CheckedPoint {
  Call call;
  Time measured;
  Time predicted;
  Time fastest;  // the expected range
  Time slowest;
  Algorithm algorithm = Algorithm::ring;  // of the prediction
  Protocol protocol = Protocol::simple;
  bool judged = false;  // the verdict rests on it
  bool wrong = false;   // nccl-tests found wrong data
  std::optional<Time> in_place;
  bool comparable = true;  // the prediction is of the machine and the flags that it ran with

  Verdict standing() const {
    if (!comparable) return Verdict::unknown;
    return measured > slowest ? Verdict::slow : measured < fastest ? Verdict::fast : Verdict::normal;
  }
};

/// A suspect that was simulated for a slow run.
struct Cause {
  std::string cause;   // "NICs unused"
  std::string detail;  // the severity that comes nearest: "2 of 8 NICs a node"
  std::string evidence;
  std::string next_step;
  int place = 1;        // from 1; causes that the data cannot tell apart share one
  bool fits = false;    // it reproduces the curve within our error
  bool in_log = false;  // the log itself shows it
  double misfit = 0;    // the typical share by which its curve misses the log's
  /// Its time at each of the run's points that was simulated.
  std::vector<std::optional<Time>> curve;
};

/// What `sim check` makes of one run of nccl-tests. One with no points has nothing but its place and verdict,
/// and what its header says of its job.
struct CheckedRun {
  Location where;
  std::optional<Collective> collective;
  int ranks = 0;
  int nodes = 0;
  std::string machine;   // the topology's name
  std::string platform;  // whose measured error sets the ranges
  Value scenario;        // of the healthy cluster
  std::vector<logs::Assumption> assumptions;
  std::vector<CheckedPoint> points;  // in the log's order

  Verdict verdict = Verdict::normal;
  double slowdown = 1;        // measured over predicted time: the median of the judged points
  bool slow_in_part = false;  // at some sizes or in place, though not out of place at the largest
  bool wrong_data = false;
  std::string summary;  // the verdict's reason, as a sentence
  /// What limits a healthy run at the largest size.
  Limit bottleneck = Limit::latency;
  std::string bottleneck_name;
  std::vector<std::string> doubts;  // why the verdict is less sure than usual
  std::vector<std::string> notes;
  std::vector<Cause> causes;  // likeliest first; none unless it is slow

  /// In GB/s, if a point took so long.
  double busbw(const CheckedPoint& point, Time time) const {
    return (point.call.size / time).gigabytes() * bus_factor(point.call.collective, ranks);
  }
};

}  // namespace collsim::check

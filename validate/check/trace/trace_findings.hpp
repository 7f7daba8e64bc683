#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validate/check/result.hpp"

namespace collsim::check {

/// What else ran on a call's GPUs while it moved data, from least to most. Only a profile shows it.
enum class Company { none, compute, calls, unknown };
inline constexpr std::array<std::string_view, 4> company_names{"nothing", "compute", "calls", "unknown"};
constexpr std::string_view name(Company value) { return company_names[static_cast<std::size_t>(value)]; }

/// A job's calls of one collective and size on one group. Messages count as `sendrecv`.
struct CheckedKind {
  std::string group;
  int ranks = 0;  // of one communicator
  bool is_send = false;
  int count = 0;
  int timed = 0;  // of those, the ones that the measured time rests on; it has none if this is 0
  Company company = Company::unknown;
  bool has_all_ranks = false;  // or else its time may include waiting
  CheckedPoint point;
  Time lower_quartile;             // of the timed calls
  std::optional<std::size_t> run;  // none if its collective takes too little time to count

  /// What all its calls take, or should.
  Time total() const { return std::max(point.measured, point.predicted) * count; }
};

/// Where a rank's time goes in a step.
struct RankTimes {
  int rank = 0;
  Time compute;
  Time waiting;  // in collectives, for other ranks, with no compute beside it
  Time idle;
  Time lateness;  // how much longer its peers wait than it does
};

/// What `sim check` makes of traces, beside its runs and suspects.
struct TraceFindings {
  std::string source;  // "profile", "flight_recorder" or "nccl_log"
  int recorded_ranks = 0;
  int ranks = 0;
  std::string job;                 // "8 of 8 ranks, 4 steps, on 1 node of hgx-h100"
  std::string headline;            // a sentence without its full stop
  std::optional<Time> step;        // the mean, of a profile
  std::vector<CheckedKind> kinds;  // those that take most time first
  std::vector<RankTimes> by_rank;  // of a profile
};

}  // namespace collsim::check

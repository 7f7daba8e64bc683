// What `sim tune` knows of a setting, and how it chooses among settings.

#pragma once

#include <compare>
#include <optional>
#include <span>

#include "sim/reduce/least_gain.hpp"
#include "sim/study/knobs.hpp"

namespace collsim::inline study {

struct TuneLimits {
  std::optional<int> cores;  // busy threads on a node
  int channels = 32;
};

int cores_of_node(const Cluster& cluster);

/// What a setting takes from the machine and from the user. The lesser is preferred.
struct Footprint {
  /// First, since more channels are a safer way to a rate than more threads on each. Never below the default.
  int threads_per_channel = 0;
  int changes = 0;
  int cores = 0;
  int channels = 0;
  std::int64_t buffer_bytes = 0;
  int sockets = 0;

  auto operator<=>(const Footprint&) const = default;
};

/// What is known of one environment.
struct Appraisal {
  Environment environment;
  std::optional<std::string> objection;
  Footprint footprint;
  bool has_many_threads_per_channel = false;
  int excess = 0;  // cores and channels past the limits
  /// The geometric mean of its times in microseconds, more with many threads on a channel. Absent with an
  /// objection or an excess.
  std::optional<double> score;

  /// Raises the footprint to what the trial's communicator takes for its scenario's calls.
  void weigh(const Experiment& trial, const SearchSpace& space, const TuneLimits& limits,
             const std::stop_token& stop);
  bool can_score() const { return !objection && excess == 0; }
  void score_by(std::span<const Time> times);
};

/// The index of the cheapest within `margin` of the best; the first of equals. None if none has a score.
std::optional<std::size_t> cheapest_of_the_best(std::span<const Appraisal> appraisals,
                                                double margin = least_gain);

}  // namespace collsim::inline study

#pragma once

#include <compare>
#include <optional>
#include <span>
#include <tuple>

#include "sim/reduce/least_gain.hpp"
#include "sim/study/knobs.hpp"

namespace collsim::inline study {

struct TuneLimits {
  std::optional<int> cores;  // busy threads on a node
  int channels = 32;
};

int cores_of_node(const Cluster& cluster);

/// For each collective, the middle size of each of a few equal runs of its sizes.
std::vector<Call> representative_calls(const std::vector<Call>& calls);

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
};

/// Scores environments on a few calls, and screens each distinct way of running a call once.
class Judge {
 public:
  Judge(const Scenario& scenario, const SearchSpace& space, TuneLimits limits, const RunOptions& options);

  std::vector<Appraisal> judge(const std::vector<Environment>& environments);
  std::size_t tried() const { return known_.size(); }
  /// Replaces scores with those of screened times at every size.
  void rescore_roughly(std::span<Appraisal> appraisals);
  /// Replaces a score with that of the times given.
  static void rescore(Appraisal& appraisal, const std::vector<Time>& times);

 private:
  std::vector<Appraisal> appraise(const std::vector<Environment>& environments,
                                  const std::vector<Call>& calls);
  Appraisal examine(const Experiment& trial, const Environment& environment) const;

  const Scenario& scenario_;
  const SearchSpace& space_;
  TuneLimits limits_;
  RunOptions options_;
  std::vector<Call> samples_;
  int usual_threads_ = 1;
  std::map<Way, Time> times_;
  std::map<Environment, Appraisal> known_;
};

/// The index of the cheapest within `margin` of the best; the first of equals. None if none has a score.
std::optional<std::size_t> cheapest_of_the_best(std::span<const Appraisal> appraisals,
                                                double margin = least_gain);

}  // namespace collsim::inline study

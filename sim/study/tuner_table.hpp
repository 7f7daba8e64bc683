#pragma once

#include <string>
#include <vector>

#include "sim/study/trial.hpp"

namespace collsim {

/// How a collective is to run from one size to another, both included.
struct TunerRow {
  Collective collective;
  Bytes least;
  Bytes most;
  Algorithm algorithm;
  Protocol protocol;
  int channels;
};

/// The configuration of NCCL's example tuner plugin. The plugin runs a call that matches no row, or a row
/// with no channel count, on one channel. So the rows cover every size of every collective, each with a
/// count.
struct TunerTable {
  int nodes = 0;
  int ranks = 0;
  std::vector<TunerRow> rows;
  /// For other communicators, and for types and operators that a row's algorithm cannot reduce.
  std::vector<TunerRow> fallbacks;
  std::vector<CallResult> results;  // the scenario's calls, run by the rows

  std::string to_csv() const;
};

/// Throws InputError if a tuner has no say in any of the scenario's collectives.
void check_tuner_applies(const Scenario& scenario, Warnings& warnings);

/// The best algorithm, protocol and channels at each size of `results`, which are NCCL's own picks under the
/// environment. Other sizes and collectives keep NCCL's picks.
TunerTable make_tuner_table(const Scenario& scenario, const Environment& environment,
                            std::vector<CallResult> results, const RunOptions& options);

}  // namespace collsim

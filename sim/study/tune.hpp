#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/study/bystanders.hpp"
#include "sim/study/judge.hpp"
#include "sim/study/tuner_table.hpp"

namespace collsim::inline study {

struct TuneOptions : RunOptions {
  std::optional<int> max_cores;  // busy threads on a node; by default two for each of its cores
  std::optional<int> max_channels;
  bool tuner_table = false;               // a table picks algorithm and protocol, so no variable does
  std::optional<OtherCalls> other_calls;  // by default the usual ones, and none beside a workload
};

/// An environment and what it gives at each of the scenario's sizes.
struct Setting {
  Environment environment;
  std::vector<CallResult> results;
  int busy_threads = 0;                   // on a node; counted only over sockets
  std::optional<TrainingStepTimes> step;  // of a workload, in place of results
};

/// A faster setting than the one proposed.
struct HeldBack {
  Setting setting;
  OtherCalls safe_with;  // the job for which it would be proposed
  Harm harm;
};

/// What is best once the ranks follow the fabric, which no variable can bring about.
struct Reordered {
  Edit placement;
  Environment environment;
  double gain;  // over the baseline
};

struct Tuning {
  Experiment experiment;
  Setting baseline;  // the scenario as written
  Setting best;
  OtherCalls other_calls = usual_other_calls;
  /// With `similar`: the worst that the proposal does to a call that the job is taken not to make.
  std::optional<Harm> unguarded;
  std::vector<HeldBack> held_back;     // the slower first
  std::optional<Reordered> reordered;  // if that is clearly faster than the proposal
  TuneLimits limits;
  bool defaults_are_best = false;
  std::optional<TunerTable> table;
  std::vector<std::string> searched;  // variables
  std::size_t tried = 0;              // settings
  std::vector<std::string> notes;
};

/// Of the settings that slow none of the job's other calls, the cheapest within 2% of the fastest found, by
/// the geometric mean of the times, or by a workload's step. Throws InputError if no setting keeps to the
/// limits, and for start-up or a split.
Tuning tune(const Value& document, const TuneOptions& options, Warnings& warnings);

}  // namespace collsim::inline study

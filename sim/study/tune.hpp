#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/forecast/forecast.hpp"
#include "sim/study/judge.hpp"
#include "sim/study/tuner_table.hpp"

namespace collsim {

struct TuneOptions : RunOptions {
  std::optional<int> max_cores;  // busy threads on a node; by default two for each of its cores
  std::optional<int> max_channels;
  bool tuner_table = false;  // a table picks algorithm and protocol, so no variable does
};

/// An environment and what it gives at each of the scenario's sizes.
struct Setting {
  Environment environment;
  std::vector<CallResult> results;
  int busy_threads = 0;  // on a node; counted only over sockets
};

struct Tuning {
  Setting baseline;  // the scenario as written
  Setting best;
  TuneLimits limits;
  bool defaults_are_best = false;
  std::optional<TunerTable> table;
  std::vector<std::string> searched;  // variables
  std::size_t tried = 0;              // settings
  std::vector<std::string> notes;
};

/// The cheapest of the settings that are within 2% of the fastest found, by the geometric mean of the times.
/// `written` is the scenario's whole environment. Throws InputError if no setting keeps to the limits.
Tuning tune(const Scenario& scenario, const Environment& written, const TuneOptions& options,
            Warnings& warnings);

/// The work of that search, given the scenario as it is written.
Forecast forecast_tuning(const System& system, bool tuner_table);

}  // namespace collsim

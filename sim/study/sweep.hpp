#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/run.hpp"
#include "sim/study/gain.hpp"
#include "sim/study/grid.hpp"

namespace collsim {

struct SweepPoint : GridPoint {
  int ranks = 0;
  std::vector<CallResult> results;   // none if there is an error
  std::optional<std::string> error;  // why it cannot run
  std::optional<Gain> gain;          // absent if it shares no call with the baseline
  Warnings warnings;
};

struct Sweep {
  std::vector<Axis> axes;
  SweepPoint baseline;             // the scenario as written
  std::vector<SweepPoint> points;  // in grid order
};

/// Predicts a scenario document at every point of a grid. Before it simulates, it throws InputError for a key
/// or a value that no point can use. A point that cannot run keeps its error, and the rest go on.
Sweep run_sweep(const Value& document, std::vector<Axis> axes, const RunOptions& options, Warnings& warnings);

}  // namespace collsim

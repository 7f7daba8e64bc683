#pragma once

#include "model/scenario/cost/regime.hpp"
#include "validate/calibrate/calibrate.hpp"

// What a fit has seen, and what it has not.

namespace collsim::calibrate {

/// A run of nccl-tests that would determine what the measurements leave open.
struct WantedRun {
  std::string command;
  int nodes;
  int gpus_per_node;
  std::string reason;  // a clause
};

struct Coverage {
  std::vector<MeasuredRegime> regimes;  // none if no point was held out, as the error is then not known
  std::vector<WantedRun> wanted;
};

Coverage find_coverage(const Dataset& dataset, const Calibration& calibration, const RunOptions& options);

}  // namespace collsim::calibrate

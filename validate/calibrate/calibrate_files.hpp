#pragma once

#include "validate/calibrate/coverage.hpp"

namespace collsim::calibrate {

struct FittedProfile {
  Dataset dataset;
  Calibration calibration;
  Coverage coverage;  // empty for a fit to many clusters
  std::string text;   // of the profile, in YAML
};

/// Fits the costs to `measured`, a path or a list of them. `scenario` describes the job of nccl-tests' logs,
/// and its `calibration` is the profile to start from. It may be null.
FittedProfile calibrate_files(const Value& measured, const Value& scenario, const CalibrationOptions& options,
                              Warnings& warnings);

}  // namespace collsim::calibrate

#pragma once

#include <optional>

#include "sim/reduce/pipeline/pipeline_model.hpp"

namespace collsim::inline reduce {

/// Where the machines are alike, each adds the same to a ring's time, and each level to a tree's. The
/// recurrence then times two smaller jobs, and the trend is extended. Otherwise it times the job itself.
class ScaledModel {
 public:
  ScaledModel(const System& system, const Problem& whole, bool list_links);

  /// The job itself, or the larger of the two.
  PipelineModel& larger() { return larger_.value(); }
  Timing time(const Fit& fit, const SimulationOptions& options);

 private:
  std::optional<PipelineModel> larger_;
  std::optional<PipelineModel> smaller_;
  double reach_ = 0;  // as `extend` has it
};

}  // namespace collsim::inline reduce

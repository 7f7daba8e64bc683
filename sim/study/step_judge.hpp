#pragma once

#include "sim/study/appraisal.hpp"

namespace collsim::inline study {

/// A step's communicators of one size on as many nodes, which NCCL plans alike.
struct CommunicatorShape {
  Scenario scenario;  // in which one such group makes all their calls, with no workload
  Call heaviest;      // of those
  Time weight;        // what they add to the step
  SearchSpace space;
};

/// Scores environments by the time of a workload's step.
class StepJudge {
 public:
  /// `step` is the scenario's own, and `written` its environment. The scenario must outlive this.
  StepJudge(const Scenario& scenario, const TrainingStepTimes& step, const Environment& written,
            TuneLimits limits, const RunOptions& options);

  /// The heaviest first. None if the step makes no call that a setting could change.
  const std::vector<CommunicatorShape>& shapes() const { return shapes_; }
  /// Those whose settings are worth a search.
  std::span<const CommunicatorShape> leading_shapes() const;

  /// With a hazard to any communicator as its objection, and no score.
  Appraisal examine(const Environment& environment) const { return examine(environment, nullptr); }
  /// By rough times. `space` is one of the shape's.
  std::vector<Appraisal> judge(const std::vector<Environment>& environments, const CommunicatorShape& shape,
                               const SearchSpace& space);
  /// Replaces a score with that of a full prediction.
  void rescore(Appraisal& appraisal);
  std::size_t tried() const { return tried_.size(); }

 private:
  /// Adds how each call would run to `ways`, unless that is null.
  Appraisal examine(const Environment& environment, std::vector<Way>* ways) const;

  const Scenario& scenario_;
  TuneLimits limits_;
  RunOptions options_;
  std::vector<CommunicatorShape> shapes_;
  std::set<Environment> tried_;
  std::map<std::vector<Way>, Time> rough_times_;
  std::map<Environment, Time> times_;
};

/// Options for ranking many variants of a step. Calls that meet get fair shares of their links.
RunOptions for_screening(const System& system, const RunOptions& options);

}  // namespace collsim::inline study

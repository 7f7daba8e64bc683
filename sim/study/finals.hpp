#pragma once

#include <map>

#include "sim/study/judge.hpp"
#include "sim/study/tune.hpp"

namespace collsim::inline study {

/// Decides between the finalists of searches by their times at every size.
class Finals {
 public:
  /// The system's scenario, the judge and the options must outlive it.
  Finals(const System& system, Judge& judge, const Setting& baseline, const RunOptions& options);

  /// The cheapest of the best, predicted in full.
  Setting decide(std::vector<Appraisal> finalists);

 private:
  void eliminate_roughly(std::vector<Appraisal>& finalists);
  /// By full predictions, of which settings that run a call in the same way share one.
  void rescore(Appraisal& finalist);
  /// Adds the setting's own results for those of the scenario's calls that it lacks.
  const std::vector<CallResult>& predict(const Experiment& trial, const Environment& environment,
                                         std::vector<std::size_t> calls);

  const Scenario& scenario_;
  Judge& judge_;
  const RunOptions& options_;
  bool ranks_roughly_;
  std::map<Way, Time> times_;
  std::map<Environment, std::vector<CallResult>> results_;  // by call; those not predicted have no timing
};

}  // namespace collsim::inline study

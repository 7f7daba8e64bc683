#pragma once

#include "sim/study/appraisal.hpp"

namespace collsim::inline study {

/// For each collective, the middle size of each of a few equal runs of its sizes.
std::vector<Call> representative_calls(const std::vector<Call>& calls);

/// Scores environments on a few calls, and screens each distinct way of running a call once.
class Judge {
 public:
  Judge(const Scenario& scenario, const SearchSpace& space, TuneLimits limits, const RunOptions& options);

  std::vector<Appraisal> judge(const std::vector<Environment>& environments);
  std::size_t tried() const { return known_.size(); }
  /// Replaces scores with those of screened times at every size.
  void rescore_roughly(std::span<Appraisal> appraisals);

 private:
  std::vector<Appraisal> appraise(const std::vector<Environment>& environments,
                                  const std::vector<Call>& calls);

  const Scenario& scenario_;
  const SearchSpace& space_;
  TuneLimits limits_;
  RunOptions options_;
  std::vector<Call> samples_;
  std::map<Way, Time> times_;
  std::map<Environment, Appraisal> known_;
};

}  // namespace collsim::inline study

#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "sim/experiment/experiment.hpp"

namespace collsim::inline experiment {

/// Finds the fault that it helps a call most to mend, by running the call again without each. For a workload,
/// one result has the time of its step.
class CulpritSearch {
 public:
  CulpritSearch(Experiment actual, std::size_t results, const RunOptions& options);

  /// Gives a result its culprit, if faults have slowed it. Threads may call it side by side.
  void add_to(std::size_t index, CallResult& result);
  /// Once all have been searched: of calls that cannot run without the faults, or else of idle faults.
  void warn(const std::vector<CallResult>& results, Warnings& warnings) const;

 private:
  /// Which faults stay, given the index of one.
  enum class Keep { all_but, up_to };

  Experiment with(Keep keep, int fault);
  Time time_with(Keep keep, int fault, const Call& call);
  std::optional<Culprit> blame(const CallResult& result);

  Experiment actual_;
  RunOptions options_;                 // for one result
  std::vector<std::string> refusals_;  // by result
  std::mutex mutex_;
  std::map<std::pair<Keep, int>, Experiment> kept_;
};

/// The whole search, for results that are all timed.
void find_culprits(const Experiment& experiment, std::vector<CallResult>& results, const RunOptions& options,
                   Warnings& warnings);
/// Its work, from what timing the results once takes on a system.
Forecast forecast_culprits(const Experiment& experiment,
                           const std::function<Forecast(const System&)>& forecast);

/// Warns of each fault that the traffic of no call meets. The results need not have their culprits.
void warn_of_idle_faults(const Experiment& experiment, const std::vector<CallResult>& results,
                         Warnings& warnings, const SimulationOptions& options);

}  // namespace collsim::inline experiment

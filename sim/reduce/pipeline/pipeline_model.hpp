#pragma once

#include <deque>

#include "sim/reduce/pipeline/recurrence.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// The loop of calls of a system's communicators, timed by the recurrence.
class PipelineModel {
 public:
  /// The problem is the first communicator's, and the others cut the call alike.
  PipelineModel(const System& system, const Problem& problem, bool list_links = false);

  /// With the system's draw of ECMP.
  Timing time(const Fit& fit, const SimulationOptions& options);
  /// From now on, with another.
  void redraw(int seed);
  /// The links of one machine of each kind, and the links between switches.
  std::vector<LinkLoad> links() const;
  /// By how much a call's work on some part passes what a typical machine would hide, as last timed.
  Time strain() const;
  std::vector<FabricFlow> fabric_flows() const;

 private:
  /// Rounds that are alike. A ring's last round may be too short to fill its links where the others do.
  struct Phase {
    Phase(const System& system, const Problem& problem, bool list_links);

    std::vector<Participant> participants;
    StageGraph graph;
    std::unique_ptr<Recurrence> recurrence;  // once the graph is routed
  };

  ByLimit<std::optional<Load>> busiest(Time call) const;
  ByLimit<Time> critical_path() const;

  System system_;
  std::deque<Phase> phases_;  // the longest first
  double loads_to_whole_;     // from those of the first phase
};

}  // namespace collsim::inline reduce

#pragma once

// ECMP's luck. Where the topology states no seed, a result is that of the typical draw. The draws are ranked
// by what they load on the links between switches, which takes no simulation.

#include <functional>
#include <optional>
#include <vector>

#include "sim/reduce/fabric_flows.hpp"
#include "sim/timing/call_result.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// The draws that a result stands for, whether they are stated or not.
int count_draws(const System& system);
/// Those of them that are each simulated, because the topology says so.
int count_seeds(const System& system);
inline bool ranks_draws(const System& system) { return count_draws(system) > count_seeds(system); }

/// The draws for a call, or for all the calls of a workload.
class Draws {
 public:
  /// The system must outlive it.
  explicit Draws(const System& system);

  /// A call that all of a group's communicators make so many times, or with no group the system's own.
  void add(const CommunicatorGroup* group, const Call& call, const Choice& choice, int runs,
           const SimulationOptions& options);
  /// False if the seeds are stated, or no flow leaves its leaf.
  bool differ() const { return !loads_.empty(); }

  /// The seed of the median draw. Where a fault between switches makes that another draw than without it,
  /// `time_on` is asked for times, with shortcuts, so that the fault never shortens the result.
  int typical(const std::function<Time(const System&)>& time_on) const;
  /// Asks for the times of the best and the worst draw, where their loads could make them differ.
  SeedSpread spread(SeedSpread::Draw typical, const std::function<Time(int seed)>& time_with) const;

 private:
  /// The seconds that the links between switches need, which can be more than Time spans.
  struct FabricLoad {
    double busiest = 0;
    double norm = 0;  // a little more for each link that is nearly as busy, which breaks ties
  };
  using Loads = std::vector<FabricLoad>;  // by draw

  void add_loads(const Fabric& fabric, const std::vector<FabricFlow>& flows, int runs, Loads& loads) const;
  static std::vector<int> lightest_first(const Loads& loads);

  const System& system_;
  Loads loads_;
  Loads undamaged_;  // the same without the faults between switches, if there are any
};

}  // namespace collsim::inline reduce

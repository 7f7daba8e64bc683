#pragma once

#include "model/nccl/plan.hpp"
#include "model/scenario.hpp"
#include "model/topology/graph.hpp"

namespace collsim {

/// What all the calls of a scenario share. Immutable, so sizes can run on several threads.
class System {
 public:
  /// The scenario must outlive the system.
  System(const Scenario& scenario, Warnings& warnings)
      : scenario_(scenario),
        graph_(scenario.cluster.machine),
        plan_(scenario.cluster, scenario.job.gpus_per_node, scenario.nccl, warnings) {}

  const Cluster& cluster() const { return scenario_.cluster; }
  const Job& job() const { return scenario_.job; }
  const CostProfile& costs() const { return scenario_.costs; }
  const MachineGraph& graph() const { return graph_; }
  const Plan& plan() const { return plan_; }
  const Layout& layout() const { return plan_.layout(); }

 private:
  const Scenario& scenario_;
  MachineGraph graph_;
  Plan plan_;
};

}  // namespace collsim

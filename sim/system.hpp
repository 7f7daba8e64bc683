#pragma once

#include <memory>

#include "model/nccl/plan.hpp"
#include "model/scenario.hpp"
#include "model/topology/graph.hpp"

namespace collsim {

/// What all the calls of a scenario share. Immutable, so sizes can run on several threads.
class System {
 public:
  /// The scenario must outlive the system.
  System(const Scenario& scenario, Warnings& warnings)
      : scenario_(&scenario),
        costs_(&scenario.costs),
        graph_(std::make_shared<MachineGraph>(scenario.cluster.machine)),
        plan_(std::make_shared<Plan>(scenario.cluster, scenario.job, scenario.nccl, warnings)) {}

  /// The same plan with other costs, which must outlive the result. NCCL's choices never depend on them.
  System with_costs(const CostProfile& costs) const {
    System other = *this;
    other.costs_ = &costs;
    return other;
  }

  const Cluster& cluster() const { return scenario_->cluster; }
  const Job& job() const { return scenario_->job; }
  const CostProfile& costs() const { return *costs_; }
  const MachineGraph& graph() const { return *graph_; }
  const Plan& plan() const { return *plan_; }
  const Layout& layout() const { return plan_->layout(); }

 private:
  const Scenario* scenario_;
  const CostProfile* costs_;
  std::shared_ptr<const MachineGraph> graph_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace collsim

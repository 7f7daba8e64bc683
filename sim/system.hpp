#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/nccl/plan.hpp"
#include "model/scenario.hpp"
#include "model/topology/graph.hpp"

namespace collsim {

/// What all the calls of a scenario share. Immutable, so sizes can run on several threads.
class System {
 public:
  /// The scenario must outlive the system.
  System(const Scenario& scenario, Warnings& warnings);

  /// The same plan with other costs, which must outlive the result. NCCL's choices never depend on them.
  System with_costs(const CostProfile& costs) const {
    System other = *this;
    other.costs_ = &costs;
    return other;
  }

  /// The same with another draw of ECMP's hashes.
  System with_seed(int seed) const {
    System other = *this;
    other.seed_ = seed;
    return other;
  }

  /// The number of machines after which the hardware and the routes repeat, if they do. The job's machines
  /// are then the cluster's first, in order.
  std::optional<int> period() const;
  /// Why there is no period, in a few words: "ECMP routing". Empty if there is one.
  std::string asymmetry() const;

  const Scenario& scenario() const { return *scenario_; }
  const Cluster& cluster() const { return scenario_->cluster; }
  const Job& job() const { return scenario_->job; }
  const CostProfile& costs() const { return *costs_; }
  const MachineGraph& graph(int machine) const { return *types_[cluster().type_of(machine)].graph; }
  int rail_of(int machine, DeviceId port) const { return types_[cluster().type_of(machine)].rails[port]; }
  int seed() const { return seed_; }
  const Plan& plan() const { return *plan_; }
  const Layout& layout() const { return plan_->layout(); }

 private:
  struct MachineType {
    std::shared_ptr<const MachineGraph> graph;
    std::vector<int> rails;  // by device
  };

  const Scenario* scenario_;
  const CostProfile* costs_;
  std::vector<MachineType> types_;
  std::shared_ptr<const Plan> plan_;
  int seed_;
};

}  // namespace collsim

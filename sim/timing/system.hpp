#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/hardware/graph.hpp"
#include "model/hardware/switches.hpp"
#include "model/nccl/plan.hpp"
#include "model/scenario/scenario.hpp"
#include "sim/engine/limit.hpp"

namespace collsim::inline timing {

class CommunicatorGroup;
class System;

/// Makes what picks in a closed tuner's place on a system.
using TunerStandIn = Plan::Judge (*)(System);

/// A communicator of some of the job's ranks.
struct Subset {
  Plan plan;
  std::vector<int> ranks;  // the job's, ascending
  int group;               // tells it from other communicators of the same ranks
};
using Subsets = std::vector<std::shared_ptr<const Subset>>;

/// What all the calls of a scenario share. Immutable, so sizes can run on several threads.
class System {
 public:
  /// The scenario must outlive the system.
  System(const Scenario& scenario, TunerStandIn stand_in, Warnings& warnings);

  /// One communicator by itself.
  System(const Scenario& scenario, std::shared_ptr<const Subset> subset);

  /// The same plan with other costs, which must outlive the result. NCCL's choices never depend on them.
  System with_costs(const CostProfile& costs) const {
    System other = *this;
    other.costs_ = &costs;
    return other;
  }

  /// The same plan with all parts of some kinds so many times as fast, as far as no cost says how fast they
  /// are.
  System with_speeds(const ByLimit<double>& speeds) const {
    System other = *this;
    other.speeds_ = speeds;
    return other;
  }
  double speed_of(Limit kind) const { return speeds_ ? (*speeds_)[kind] : 1; }

  /// The same with another draw of ECMP's hashes.
  System with_seed(int seed) const {
    System other = *this;
    other.seed_ = seed;
    return other;
  }

  /// The same plan in a scenario that differs only between the switches, and must outlive the result.
  System with_scenario(const Scenario& scenario) const {
    System other = *this;
    other.scenario_ = &scenario;
    return other;
  }

  /// The same hardware for communicators that make each call together. The plan is that of the first. They
  /// are `regular` if each has the same GPUs of the same machines, and those repeat as the job's do.
  System with_subsets(Subsets subsets, bool regular) const;
  /// Other communicators on another scenario's cluster, with the same costs and speeds.
  System moved_to(const Scenario& scenario, Subsets subsets) const;

  std::size_t communicators() const { return std::max<std::size_t>(subsets_.size(), 1); }
  bool is_regular() const { return regular_; }
  bool has_all_ranks() const { return subsets_.empty(); }
  /// One of them by itself.
  System communicator(std::size_t index) const {
    return subsets_.size() > 1 ? with_subsets({subsets_[index]}, regular_) : *this;
  }
  int group() const { return subsets_.empty() ? 0 : subsets_.front()->group; }
  /// From the plan's ranks to the job's, and back.
  int job_rank(int rank) const { return subsets_.empty() ? rank : subsets_.front()->ranks[rank]; }
  std::optional<int> rank_of(int job_rank) const;
  /// The groups of NCCL_TESTS_SPLIT, if there are any. The plan is then that of rank 0's.
  const CommunicatorGroup* split() const { return split_.get(); }

  const Scenario& scenario() const { return *scenario_; }
  const Cluster& cluster() const { return scenario_->cluster; }
  const Job& job() const { return scenario_->job; }
  const CostProfile& costs() const { return *costs_; }
  const MachineGraph& graph(int machine) const { return *types_[cluster().type_of(machine)].graph; }
  int rail_of(int machine, DeviceId port) const { return types_[cluster().type_of(machine)].rails[port]; }
  Endpoint endpoint_of(int machine, DeviceId port) const;
  int seed() const { return seed_; }
  const Plan& plan() const { return *plan_; }
  const Layout& layout() const { return plan_->layout(); }

 private:
  explicit System(const Scenario& scenario);

  struct MachineType {
    std::shared_ptr<const MachineGraph> graph;
    std::vector<int> rails;  // by device
  };

  const Scenario* scenario_;
  const CostProfile* costs_;
  std::optional<ByLimit<double>> speeds_;
  std::vector<MachineType> types_;
  std::shared_ptr<const Plan> plan_;
  int seed_;
  std::shared_ptr<const CommunicatorGroup> split_;
  Subsets subsets_;  // none for the communicator of all ranks
  bool regular_ = true;
};

}  // namespace collsim::inline timing

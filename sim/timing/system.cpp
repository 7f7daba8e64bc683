#include "sim/timing/system.hpp"

#include <algorithm>

#include "model/hardware/fabric.hpp"
#include "sim/timing/communicator_group.hpp"

namespace collsim::inline timing {

System::System(const Scenario& scenario)
    : scenario_(&scenario),
      costs_(&scenario.costs),
      seed_(scenario.cluster.fabric ? scenario.cluster.fabric->first_seed() : 0) {
  for (int type = 0; type < cluster().type_count(); ++type)
    types_.push_back(
        {std::make_shared<MachineGraph>(cluster().type(type).machine), find_rails(cluster().type(type))});
}

System::System(const Scenario& scenario, TunerStandIn stand_in, Warnings& warnings) : System(scenario) {
  if (scenario.split.empty()) {
    plan_ = std::make_shared<Plan>(scenario.cluster, scenario.job, scenario.nccl, warnings);
    if (plan_->tuner() == Chooser::closed_tuner)
      plan_ = std::make_shared<Plan>(plan_->judged_by(stand_in(*this)));
  } else {
    split_ = std::make_shared<CommunicatorGroup>(scenario, scenario.split, 0, stand_in, warnings);
    plan_ = {split_, &split_->subset(0)->plan};
  }
}

System::System(const Scenario& scenario, std::shared_ptr<const Subset> subset)
    : System(System(scenario).with_subsets({std::move(subset)}, false)) {}

System System::with_subsets(Subsets subsets, bool regular) const {
  System other = *this;
  other.plan_ = {subsets.front(), &subsets.front()->plan};
  other.split_ = nullptr;
  other.subsets_ = std::move(subsets);
  other.regular_ = regular;
  return other;
}

System System::moved_to(const Scenario& scenario, Subsets subsets) const {
  System other = System(scenario).with_subsets(std::move(subsets), /*regular=*/true);
  other.costs_ = costs_;
  other.speeds_ = speeds_;
  return other;
}

Endpoint System::endpoint_of(int machine, DeviceId port) const {
  const int in_machine = cluster().type(cluster().type_of(machine)).node_in_machine(port);
  return {machine * cluster().nodes_per_machine + in_machine, rail_of(machine, port)};
}

std::optional<int> System::rank_of(int job_rank) const {
  if (subsets_.empty()) return job_rank;
  const std::vector<int>& ranks = subsets_.front()->ranks;
  const auto found = std::ranges::find(ranks, job_rank);
  return found != ranks.end() ? std::optional<int>(found - ranks.begin()) : std::nullopt;
}

}  // namespace collsim::inline timing

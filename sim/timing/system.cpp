#include "sim/timing/system.hpp"

#include <algorithm>
#include <numeric>

#include "model/scenario/faults.hpp"
#include "sim/timing/division.hpp"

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
    split_ = std::make_shared<Division>(scenario, scenario.split, 0, stand_in, warnings);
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

std::optional<int> System::rank_of(int job_rank) const {
  if (subsets_.empty()) return job_rank;
  const std::vector<int>& ranks = subsets_.front()->ranks;
  const auto found = std::ranges::find(ranks, job_rank);
  return found != ranks.end() ? std::optional<int>(found - ranks.begin()) : std::nullopt;
}

std::optional<int> System::period() const {
  if (!asymmetry().empty()) return std::nullopt;
  if (!cluster().fabric) return 1;
  const int per_machine = cluster().nodes_per_machine;
  return std::lcm(cluster().fabric->switches().tiers().front().nodes, per_machine) / per_machine;
}

std::string System::unlike_nodes() const {
  const int machines = static_cast<int>(ceil_div(scenario_->nodes(), cluster().nodes_per_machine));
  if (scenario_->faults) {
    const std::vector<Fault>& faults = scenario_->faults->list;
    const auto is_met = [&](const Fault& fault) {
      return fault.links.empty() ||
             std::ranges::min(fault.links, {}, &LinkDamage::machine).machine < machines;
    };
    if (std::ranges::any_of(faults, is_met)) return faults.size() == 1 ? "a fault" : "faults";
  }
  const std::vector<int>& nodes = job().nodes;
  for (int i = 0; i < std::ssize(nodes); ++i) {
    if (nodes[i] != i) return "a placement that is not packed";
  }
  if (cluster().type_of(0) != 0 || cluster().end_of_run(0) < machines) return "nodes of several types";
  if (scenario_->nodes() % cluster().nodes_per_machine != 0) return "an NVLink domain that is not full";
  if (cluster().fabric && cluster().fabric->routing() == Routing::ecmp) return "ECMP routing";
  return regular_ ? "" : "groups that differ from node to node";
}

std::string System::asymmetry() const {
  if (std::string unlike = unlike_nodes(); !unlike.empty() || !cluster().fabric) return unlike;
  const std::vector<Tier> tiers = cluster().fabric->switches().tiers();
  if (tiers.size() != 1) return "a fabric other than a fat tree of two tiers";
  return scenario_->nodes() % tiers.front().nodes == 0 ? "" : "a leaf that the job does not fill";
}

}  // namespace collsim::inline timing

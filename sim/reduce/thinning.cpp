#include "sim/reduce/thinning.hpp"

#include <numeric>
#include <set>

#include "model/hardware/fabric.hpp"

namespace collsim::inline reduce {
namespace {

std::vector<std::optional<SwitchId>> leaves_of(const System& system, int machine) {
  const Cluster& cluster = system.cluster();
  std::vector<std::optional<SwitchId>> leaves;
  if (!cluster.fabric) return leaves;
  const Cluster& type = cluster.type(cluster.type_of(machine));
  for (const DeviceId port : type.machine.all<Port>()) {
    const int node = machine * cluster.nodes_per_machine + type.node_in_machine(port);
    leaves.push_back(cluster.fabric->switches().leaf_of({node, system.rail_of(machine, port)}));
  }
  return leaves;
}

}  // namespace

Thinning::Thinning(const System& system, std::optional<int> root) : system_(system) {
  std::set<int> marked;
  if (root) marked.insert(system.plan().machine_of(*root));
  for (const LateStart& late : system.job().late_starts) marked.insert(system.plan().machine_of(late.rank));

  const Cluster& cluster = system.cluster();
  const auto continues = [&](const Allocation& stretch, int machine, const std::vector<DeviceId>& gpus) {
    const int before = stretch.machine + stretch.machines - 1;
    return machine == before + 1 && gpus == stretch.gpus && !marked.contains(machine) &&
           !marked.contains(before) && cluster.type_of(machine) == cluster.type_of(before) &&
           leaves_of(system, machine) == leaves_of(system, before);
  };
  int rank = 0;
  for (const Allocation& allocation : allocate(cluster, system.job())) {
    for (int machine = allocation.machine; machine < allocation.machine + allocation.machines; ++machine) {
      if (!stretches_.empty() && continues(stretches_.back().where, machine, allocation.gpus)) {
        ++stretches_.back().where.machines;
      } else {
        stretches_.push_back({{machine, allocation.gpus}, rank});
      }
      rank += static_cast<int>(allocation.gpus.size());
    }
  }
  for (const Stretch& stretch : stretches_) fewest_ += stretch.where.machines - 2 * stretch.spare_pairs();
}

System Thinning::with_machines(int machines) const {
  const std::int64_t spare = (system_.layout().machines - fewest_) / 2;
  const std::int64_t wanted = (machines - fewest_) / 2;
  std::vector<Allocation> allocations;
  std::vector<int> ranks;
  const auto keep = [&](const Stretch& stretch, int first, int count) {
    const auto each = static_cast<int>(stretch.where.gpus.size());
    if (count > 0) allocations.push_back({stretch.where.machine + first, stretch.where.gpus, count});
    ranks.resize(ranks.size() + static_cast<std::size_t>(count) * each);
    std::iota(ranks.end() - std::int64_t{count} * each, ranks.end(), stretch.first_rank + first * each);
  };
  std::int64_t spare_so_far = 0;
  std::int64_t kept_so_far = 0;
  for (const Stretch& stretch : stretches_) {
    spare_so_far += stretch.spare_pairs();
    const std::int64_t kept = (spare_so_far * wanted + spare / 2) / spare - kept_so_far;
    kept_so_far += kept;
    keep(stretch, 0, stretch.where.machines - 1 - 2 * static_cast<int>(stretch.spare_pairs() - kept));
    keep(stretch, stretch.where.machines - 1, 1);
  }
  Warnings given_for_the_whole;
  const Plan plan(system_.cluster(), system_.job(), allocations, system_.scenario().nccl,
                  given_for_the_whole);
  return system_.with_subsets({std::make_shared<Subset>(Subset{plan, std::move(ranks), system_.group()})},
                              false);
}

}  // namespace collsim::inline reduce

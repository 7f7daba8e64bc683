#include "sim/timing/division.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "model/hardware/fabric.hpp"

namespace collsim::inline timing {
namespace {

/// The machines of the leaves or pods that the job fills and that no crew of this size leaves, if there are
/// any.
std::optional<int> enclosure(const System& job, int crew_machines) {
  if (!job.unlike_nodes().empty()) return std::nullopt;
  const int per_machine = job.cluster().nodes_per_machine;
  for (const Tier& tier : job.cluster().fabric->switches().tiers()) {
    if (tier.nodes % (crew_machines * per_machine) == 0 && job.scenario().nodes() % tier.nodes == 0)
      return tier.nodes / per_machine;
  }
  return std::nullopt;
}

}  // namespace

Division::Division(const Scenario& scenario, const RankSets& members, int number, TunerStandIn stand_in,
                   Warnings& warnings)
    : scenario_(scenario), members_(members), number_(number), stand_in_(stand_in), subsets_(members.size()) {
  for (const Allocation& allocation : allocate(scenario.cluster, scenario.job)) {
    machines_ += allocation.machines;
    for (int i = 0; i < allocation.machines; ++i) {
      for (const DeviceId gpu : allocation.gpus) seats_.push_back({allocation.machine + i, gpu});
    }
  }
  add_crews(find_bundles());
  for (const Crew& crew : crews_) {
    for (const int member : crew.members) subsets_[member] = plan(member, warnings);
  }
}

/// Members that are joined by the machines that they share.
std::vector<std::vector<int>> Division::find_bundles() const {
  std::vector<int> leaders = everyone().members;
  const auto leader_of = [&](int member) {
    while (leaders[member] != member) member = leaders[member] = leaders[leaders[member]];
    return member;
  };
  std::map<int, int> first_on_machine;
  for (int member = 0; member < std::ssize(members_); ++member) {
    for (const int rank : members_[member]) {
      const int own = leader_of(member);
      const int other = leader_of(first_on_machine.try_emplace(seats_[rank].machine, member).first->second);
      leaders[std::max(own, other)] = std::min(own, other);
    }
  }
  std::vector<std::vector<int>> bundles(members_.size());
  for (int member = 0; member < std::ssize(members_); ++member) bundles[leader_of(member)].push_back(member);
  std::erase(bundles, std::vector<int>());
  return bundles;
}

void Division::add_crews(const std::vector<std::vector<int>>& bundles) {
  /// For each member, its GPUs on each of the bundle's machines that it has, with that machine's type.
  using Shape = std::vector<std::map<int, std::pair<int, std::vector<DeviceId>>>>;
  std::map<Shape, std::size_t> known;
  for (const std::vector<int>& bundle : bundles) {
    Crew crew{bundle};
    Shape shape;
    std::map<int, int> places;  // by machine
    for (const int member : bundle) {
      auto& by_place = shape.emplace_back();
      for (const int rank : members_[member]) {
        const auto [machine, gpu] = seats_[rank];
        auto& [type, gpus] = by_place[places.try_emplace(machine, places.size()).first->second];
        type = scenario_.cluster.type_of(machine);
        gpus.push_back(gpu);
      }
      crew.ranks += std::ssize(members_[member]);
    }
    crew.machines = static_cast<int>(places.size());
    crew.in_a_row = places.rbegin()->first - places.begin()->first + 1 == crew.machines;
    crew.regular = std::ranges::all_of(shape, [&](const auto& by_place) {
      return by_place.size() == places.size() && std::ranges::all_of(by_place, [&](const auto& entry) {
               return entry.second == by_place.begin()->second;
             });
    });
    const auto [entry, is_new] = known.try_emplace(std::move(shape), crews_.size());
    if (is_new) {
      crews_.push_back(std::move(crew));
    } else {
      crews_[entry->second].ranks += crew.ranks;
    }
  }
}

Division::Crew Division::everyone() const {
  Crew crew{std::vector<int>(members_.size())};
  std::iota(crew.members.begin(), crew.members.end(), 0);
  for (const std::vector<int>& ranks : members_) crew.ranks += std::ssize(ranks);
  return crew;
}

bool Division::has_one_kind_of_crew() const {
  const Crew& crew = crews_.front();
  std::int64_t own = 0;
  for (const int member : crew.members) own += std::ssize(members_[member]);
  return crews_.size() == 1 && crew.ranks / own * crew.machines == machines_;
}

std::vector<Division::Crew> Division::independent_crews(const System& job) const {
  const Cluster& cluster = scenario_.cluster;
  if (cluster.loopback || (!scenario_.job.late_starts.empty() && !scenario_.workload)) return {everyone()};
  const Crew& first = crews_.front();
  if (!cluster.fabric || first.machines == machines_ ||
      std::ranges::max(crews_, {}, &Crew::machines).machines == 1)
    return crews_;
  // Crews meet in the fabric, but only within the stretch after which both they and its leaves repeat.
  Crew stretch = everyone();
  const std::optional<int> period = job.period() ? job.period() : enclosure(job, first.machines);
  if (period && has_one_kind_of_crew() && first.in_a_row)
    stretch.members = members_on_first(std::lcm(*period, first.machines));
  return {stretch};
}

std::vector<int> Division::members_on_first(int machines) const {
  std::vector<int> found = everyone().members;
  std::erase_if(found, [&](int member) { return seats_[members_[member].front()].machine >= machines; });
  return found;
}

std::shared_ptr<const Subset> Division::subset(int member) const {
  const std::scoped_lock lock(planning_);
  Warnings given_for_its_like;
  if (!subsets_[member]) subsets_[member] = plan(member, given_for_its_like);
  return subsets_[member];
}

std::shared_ptr<const Subset> Division::plan(int member, Warnings& warnings) const {
  const Cluster& cluster = scenario_.cluster;
  std::vector<Allocation> each;
  for (const int rank : members_[member]) {
    if (each.empty() || each.back().machine != seats_[rank].machine) each.push_back({seats_[rank].machine});
    each.back().gpus.push_back(seats_[rank].gpu);
  }
  std::vector<Allocation> runs;
  for (Allocation& next : each) {
    if (!runs.empty() && runs.back().machine + runs.back().machines == next.machine &&
        runs.back().gpus == next.gpus &&
        cluster.type_of(runs.back().machine) == cluster.type_of(next.machine)) {
      ++runs.back().machines;
    } else {
      runs.push_back(std::move(next));
    }
  }
  Subset subset{Plan(cluster, scenario_.job, runs, scenario_.nccl, warnings), members_[member], number_};
  if (subset.plan.tuner() == Chooser::closed_tuner) {
    Plan::Judge& judge = judges_[{subset.plan.layout().nodes(), subset.plan.layout().ranks()}];
    if (!judge) judge = stand_in_(System(scenario_, std::make_shared<Subset>(subset)));
    subset.plan = subset.plan.judged_by(judge);
  }
  return std::make_shared<Subset>(std::move(subset));
}

}  // namespace collsim::inline timing

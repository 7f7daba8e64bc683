#include "sim/timing/communicator_group.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace collsim::inline timing {

CommunicatorGroup::CommunicatorGroup(const Scenario& scenario, const RankSets& members, int number,
                                     TunerStandIn stand_in, Warnings& warnings)
    : scenario_(scenario), members_(members), number_(number), stand_in_(stand_in), subsets_(members.size()) {
  for (const Allocation& allocation : allocate(scenario.cluster, scenario.job)) {
    machines_ += allocation.machines;
    for (int i = 0; i < allocation.machines; ++i) {
      for (const DeviceId gpu : allocation.gpus) places_.push_back({allocation.machine + i, gpu});
    }
  }
  add_sets(join_by_machines());
  for (const Set& set : sets_) {
    for (const int member : set.members) subsets_[member] = plan(member, warnings);
  }
}

/// Members that are joined by the machines that they share.
std::vector<std::vector<int>> CommunicatorGroup::join_by_machines() const {
  std::vector<int> leaders = everyone().members;
  const auto leader_of = [&](int member) {
    while (leaders[member] != member) member = leaders[member] = leaders[leaders[member]];
    return member;
  };
  std::map<int, int> first_on_machine;
  for (int member = 0; member < std::ssize(members_); ++member) {
    for (const int rank : members_[member]) {
      const int own = leader_of(member);
      const int other = leader_of(first_on_machine.try_emplace(places_[rank].machine, member).first->second);
      leaders[std::max(own, other)] = std::min(own, other);
    }
  }
  std::vector<std::vector<int>> joined(members_.size());
  for (int member = 0; member < std::ssize(members_); ++member) joined[leader_of(member)].push_back(member);
  std::erase(joined, std::vector<int>());
  return joined;
}

void CommunicatorGroup::add_sets(const std::vector<std::vector<int>>& joined) {
  /// For each member, its GPUs on each of the set's machines that it has, with that machine's type.
  using Shape = std::vector<std::map<int, std::pair<int, std::vector<DeviceId>>>>;
  std::map<Shape, std::size_t> known;
  for (const std::vector<int>& members : joined) {
    Set set{members};
    Shape shape;
    std::map<int, int> order;  // of the set's machines, by machine
    for (const int member : members) {
      auto& by_machine = shape.emplace_back();
      for (const int rank : members_[member]) {
        const auto [machine, gpu] = places_[rank];
        auto& [type, gpus] = by_machine[order.try_emplace(machine, order.size()).first->second];
        type = scenario_.cluster.type_of(machine);
        gpus.push_back(gpu);
      }
      set.ranks += std::ssize(members_[member]);
    }
    set.machines = static_cast<int>(order.size());
    set.in_a_row = order.rbegin()->first - order.begin()->first + 1 == set.machines;
    set.regular = std::ranges::all_of(shape, [&](const auto& by_machine) {
      return by_machine.size() == order.size() && std::ranges::all_of(by_machine, [&](const auto& entry) {
               return entry.second == by_machine.begin()->second;
             });
    });
    const auto [entry, is_new] = known.try_emplace(std::move(shape), sets_.size());
    if (is_new) {
      sets_.push_back(std::move(set));
    } else {
      sets_[entry->second].ranks += set.ranks;
    }
  }
}

CommunicatorGroup::Set CommunicatorGroup::everyone() const {
  Set set{std::vector<int>(members_.size())};
  std::iota(set.members.begin(), set.members.end(), 0);
  for (const std::vector<int>& ranks : members_) set.ranks += std::ssize(ranks);
  return set;
}

std::set<int> CommunicatorGroup::machines() const {
  std::set<int> found;
  for (const std::vector<int>& ranks : members_) {
    for (const int rank : ranks) found.insert(places_[rank].machine);
  }
  return found;
}

bool CommunicatorGroup::has_one_kind_of_set() const {
  const Set& set = sets_.front();
  std::int64_t own = 0;
  for (const int member : set.members) own += std::ssize(members_[member]);
  return sets_.size() == 1 && set.ranks / own * set.machines == machines_;
}

std::vector<int> CommunicatorGroup::members_on_first(int machines) const {
  std::vector<int> found = everyone().members;
  std::erase_if(found, [&](int member) { return places_[members_[member].front()].machine >= machines; });
  return found;
}

std::shared_ptr<const Subset> CommunicatorGroup::subset(int member) const {
  const std::scoped_lock lock(planning_);
  Warnings given_for_its_like;
  if (!subsets_[member]) subsets_[member] = plan(member, given_for_its_like);
  return subsets_[member];
}

std::shared_ptr<const Subset> CommunicatorGroup::plan(int member, Warnings& warnings) const {
  const Cluster& cluster = scenario_.cluster;
  std::vector<Allocation> each;
  for (const int rank : members_[member]) {
    if (each.empty() || each.back().machine != places_[rank].machine) each.push_back({places_[rank].machine});
    each.back().gpus.push_back(places_[rank].gpu);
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
  decltype(plans_)::key_type shape;
  for (const Allocation& run : runs) shape.emplace_back(cluster.type_of(run.machine), run.machines, run.gpus);
  const auto [known, is_new] =
      plans_.try_emplace(shape, cluster, scenario_.job, runs, scenario_.nccl, warnings);
  Subset subset{is_new ? known->second : known->second.moved_to(runs), members_[member], number_};
  if (subset.plan.tuner() == Chooser::closed_tuner) {
    Plan::Judge& judge = judges_[{subset.plan.layout().nodes(), subset.plan.layout().ranks()}];
    if (!judge) judge = stand_in_(System(scenario_, std::make_shared<Subset>(subset)));
    subset.plan = subset.plan.judged_by(judge);
  }
  return std::make_shared<Subset>(std::move(subset));
}

}  // namespace collsim::inline timing

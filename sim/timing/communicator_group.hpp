#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "model/scenario/workload/groups.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline timing {

/// The communicators that make each call together: a workload's group, or those of NCCL_TESTS_SPLIT. Safe to
/// share between threads.
class CommunicatorGroup {
 public:
  /// Communicators that share no machine with any outside them.
  struct Set {
    std::vector<int> members;
    std::int64_t ranks = 0;  // with those of the sets that are just like it, and so are not listed
    /// Every member has the same machines, and the same GPUs of each.
    bool regular = false;
    int machines = 0;
    bool in_a_row = false;  // in the cluster
  };

  /// `members` must outlive it. `number` tells it from the job's other groups.
  CommunicatorGroup(const Scenario& scenario, const RankSets& members, int number, TunerStandIn stand_in,
                    Warnings& warnings);

  std::size_t size() const { return members_.size(); }
  int job_machines() const { return machines_; }
  /// The cluster's numbers of those on which it has a rank.
  std::set<int> machines() const;
  /// One set of each kind.
  const std::vector<Set>& sets() const { return sets_; }
  /// All members as one set.
  Set everyone() const;
  /// Whether the job's machines are all covered by sets like the first.
  bool has_one_kind_of_set() const;
  /// The members that have a rank on one of the job's first so many machines.
  std::vector<int> members_on_first(int machines) const;
  /// Planned when it is first asked for, since most members are stood in for by another.
  std::shared_ptr<const Subset> subset(int member) const;

 private:
  struct RankPlace {
    int machine;
    DeviceId gpu;
  };

  std::vector<std::vector<int>> join_by_machines() const;
  void add_sets(const std::vector<std::vector<int>>& joined);
  std::shared_ptr<const Subset> plan(int member, Warnings& warnings) const;

  const Scenario& scenario_;
  const RankSets& members_;
  int number_;
  TunerStandIn stand_in_;
  std::vector<RankPlace> places_;  // by rank of the job
  int machines_ = 0;
  std::vector<Set> sets_;
  mutable std::mutex planning_;
  mutable std::vector<std::shared_ptr<const Subset>> subsets_;
  /// By the type, number and GPUs of each run of machines, which are all that NCCL's searches see.
  mutable std::map<std::vector<std::tuple<int, int, std::vector<DeviceId>>>, Plan> plans_;
  /// By nodes and ranks, which are all that a tuner sees of a communicator.
  mutable std::map<std::pair<int, int>, Plan::Judge> judges_;
};

}  // namespace collsim::inline timing

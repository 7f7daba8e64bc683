#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "model/scenario/workload/groups.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline timing {

/// Communicators of one job that make each call together. Safe to share between threads.
class Division {
 public:
  /// Communicators that share no machine with any outside them.
  struct Crew {
    std::vector<int> members;
    std::int64_t ranks = 0;  // with those of the crews that are just like it, and so are not listed
    /// Every member has the same machines, and the same GPUs of each.
    bool regular = false;
    int machines = 0;
    bool in_a_row = false;  // in the cluster
  };

  /// `members` must outlive it. `number` tells it from the job's other divisions.
  Division(const Scenario& scenario, const RankSets& members, int number, TunerStandIn stand_in,
           Warnings& warnings);

  const std::vector<Crew>& crews() const { return crews_; }
  Crew everyone() const;
  /// Whether the job's machines are all covered by crews like the first.
  bool has_one_kind_of_crew() const;
  /// Crews that can be simulated each by itself, and that stand for all members.
  std::vector<Crew> independent_crews(const System& job) const;
  /// The members that have a rank on one of the job's first so many machines.
  std::vector<int> members_on_first(int machines) const;
  /// Planned when it is first asked for, since most members are stood in for by another.
  std::shared_ptr<const Subset> subset(int member) const;

 private:
  struct Seat {
    int machine;
    DeviceId gpu;
  };

  std::vector<std::vector<int>> find_bundles() const;
  void add_crews(const std::vector<std::vector<int>>& bundles);
  std::shared_ptr<const Subset> plan(int member, Warnings& warnings) const;

  const Scenario& scenario_;
  const RankSets& members_;
  int number_;
  TunerStandIn stand_in_;
  std::vector<Seat> seats_;  // by rank of the job
  int machines_ = 0;
  std::vector<Crew> crews_;
  mutable std::mutex planning_;
  mutable std::vector<std::shared_ptr<const Subset>> subsets_;
  /// By nodes and ranks, which are all that a tuner sees of a communicator.
  mutable std::map<std::pair<int, int>, Plan::Judge> judges_;
};

}  // namespace collsim::inline timing

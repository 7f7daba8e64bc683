#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hardware/fabric.hpp"
#include "validate/logs/nccl_tests.hpp"

namespace collsim::check {

using HostId = int;

/// The hosts that some logs name, and where they are in the cluster if that is known.
class Roster {
 public:
  explicit Roster(const std::vector<logs::TestRun>& runs);

  /// Finds the hosts on a cluster's fabric by their names. If it has none, and the logs name as many hosts as
  /// it has nodes, they are taken in the order of their names.
  void place_on(const Cluster& cluster);

  int size() const { return static_cast<int>(names_.size()); }
  /// In the order in which a person would count them: gpu9 before gpu10.
  const std::vector<std::string>& names() const { return names_; }
  /// Each once, in the order of their ranks. A run that died early takes them from its command or its file.
  const std::vector<HostId>& hosts_of(std::size_t run) const { return hosts_of_runs_[run]; }
  std::string list(std::vector<HostId> hosts) const;

  /// Null unless the hosts have been placed on one.
  const Fabric* fabric() const { return cluster_ ? cluster_->fabric.get() : nullptr; }
  const Cluster& cluster() const { return cluster_.value(); }
  bool is_placed_by_order() const { return fabric() != nullptr && fabric()->hosts().empty(); }
  std::optional<int> node_of(HostId host) const { return nodes_[host]; }
  std::optional<SwitchId> leaf_of(HostId host, int rail) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::vector<HostId>> hosts_of_runs_;
  std::optional<Cluster> cluster_;
  std::vector<std::optional<int>> nodes_;  // by host
};

}  // namespace collsim::check

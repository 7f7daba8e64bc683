#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/hardware/cluster.hpp"
#include "model/hardware/job.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"
#include "model/nccl/hop.hpp"
#include "model/nccl/layout.hpp"
#include "model/nccl/search_result.hpp"
#include "model/nccl/settings.hpp"
#include "model/nccl/sockets.hpp"

namespace collsim::inline nccl {

struct Communicator;
class Tuner;

/// What NCCL decides when it sets up a communicator. Immutable, and safe to share between threads.
class Plan {
 public:
  /// Picks among a call's candidates in a closed tuner's place. Several threads may call it at once.
  using Judge = std::function<Candidate(const Call&, const std::stop_token&)>;

  /// Throws InputError if the ranks cannot all reach each other. The cluster must outlive the plan.
  Plan(const Cluster& cluster, const Job& job, const Settings& settings, Warnings& warnings)
      : Plan(cluster, job, allocate(cluster, job), settings, warnings) {}
  /// Over the given GPUs in place of the job's. No machine may be listed twice.
  Plan(const Cluster& cluster, Job job, const std::vector<Allocation>& allocations, const Settings& settings,
       Warnings& warnings);

  /// With the network plugin and its defaults.
  const Settings& settings() const;
  /// Chooser::nccl if no tuner plugin has a say in a communicator of this shape.
  Chooser tuner() const;
  /// The table's path, the vendor's plugin or the library.
  const std::string& tuner_name() const;
  /// Without a judge, a closed tuner is taken to go by NCCL's estimates.
  Plan judged_by(Judge judge) const;
  /// The same rings, trees and connections on a cluster of so many machines, each like that of `rank`.
  Plan on_machines_like(int rank, int machines) const;
  /// The same on other machines, which must be of the same types and give it the same GPUs.
  Plan moved_to(const std::vector<Allocation>& allocations) const;

  const Layout& layout() const;
  /// Where a rank is: the cluster's number for its machine, and its GPU there.
  int machine_of(int rank) const;
  DeviceId gpu_of(int rank) const;
  /// The channels that Ring and Tree may use.
  int channels() const;
  int nvls_channels() const;
  /// The transport between nodes: the cluster's, or tcp if the settings force sockets.
  NetworkKind network_kind() const;
  /// Of the fabric. A connection has both its NICs on the same.
  int planes() const;
  const std::optional<SocketPlan>& sockets() const { return sockets_; }

  /// What the graph searches found, once the nodes have agreed. Their rates only steer NCCL's choices.
  const SearchResult& ring_search() const;
  const SearchResult& tree_search() const;
  const std::optional<SearchResult>& nvls_search() const;
  const std::optional<SearchResult>& collnet_chain_search() const;
  const std::optional<SearchResult>& collnet_direct_search() const;

  /// Everything that the settings and the hardware allow, best estimate first. Empty for P2P.
  std::vector<Candidate> by_estimate(const Call& call) const;
  /// The same, with a tuner's pick moved to the front.
  std::vector<Candidate> candidates(const Call& call, const std::stop_token& stop = {}) const;
  /// The symmetric kernel that runs in place of all of those, if any does.
  std::optional<Candidate> symmetric_kernel(const Call& call) const;
  /// NCCL's pick, or its tuner's. Throws InputError, saying why, if the settings leave none that can run.
  /// `stop` is for the judge, who may take long.
  Choice choose(const Call& call, const std::stop_token& stop = {}) const;
  /// How NCCL would run the call with one of the candidates.
  Choice choose(const Call& call, Algorithm algorithm, Protocol protocol) const;

  /// What keeps `job.buffers` from a call. Empty if nothing does.
  std::optional<std::string_view> why_not_symmetric(const Call& call) const;
  std::optional<std::string_view> why_not_registered(const Call& call, Algorithm algorithm,
                                                     Protocol protocol) const;

  /// How the given algorithm's connection from one rank to another runs. From a rank to itself is to the
  /// switches that reduce for it, and back.
  Hop hop(Algorithm algorithm, int channel, int from, int to) const;

 private:
  std::shared_ptr<const Communicator> comm_;
  std::shared_ptr<const Tuner> tuner_;
  Judge judge_;
  Job job_;
  std::optional<SocketPlan> sockets_;
};

}  // namespace collsim::inline nccl

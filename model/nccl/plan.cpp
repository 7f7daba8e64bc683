#include "model/nccl/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/nccl/candidates.hpp"
#include "model/nccl/deepep.hpp"
#include "model/nccl/p2p.hpp"
#include "model/nccl/plugin.hpp"
#include "model/nccl/registration.hpp"
#include "model/nccl/symmetric.hpp"
#include "model/nccl/tuner.hpp"
#include "model/nccl/what_if.hpp"
#include "model/nccl/work.hpp"

namespace collsim::inline nccl {
namespace {

Choice cut_transfer(const Communicator& comm, const Call& call) {
  const TransferShape& shape = call.transfer;
  const int request_slots = comm.network == NetworkKind::tcpx ? 16 : 32;
  if (comm.nodes > 1 && uses_sockets(comm.network) && shape.window > request_slots) {
    throw CannotRun({.key = "transfer.window"},
                    fmt::format("found {}, but this transport holds at most {} requests a connection",
                                shape.window, request_slots));
  }
  Choice choice{.algorithm = Algorithm::p2p, .chunk = shape.chunk, .network_chunk = shape.chunk};
  choice.shares = deal(call.size, shape.chunk, shape.channels.value_or(comm.channels));
  choice.channels = static_cast<int>(choice.shares.size());
  return choice;
}

std::optional<std::string_view> why_no_collnet(const Cluster& cluster, const Settings& settings, int nodes) {
  if (!cluster.network.sharp) return "the network has no SHARP; topology.network.sharp gives it one";
  if (transport_kind(cluster, settings) == NetworkKind::tcp) return "there is no SHARP over sockets";
  if (nodes < settings.collnet_node_threshold)
    return "the job has fewer nodes than NCCL_COLLNET_NODE_THRESHOLD";
  return std::nullopt;
}

Settings within_reach(Settings settings, const Cluster& cluster, const std::vector<Allocation>& allocations) {
  int machines = 0;
  for (const Allocation& allocation : allocations) {
    // GPUs that cannot reach each other's memory cannot multicast to it either.
    settings.nvls_enable = settings.nvls_enable && cluster.type(cluster.type_of(allocation.machine)).p2p;
    machines += allocation.machines;
  }
  settings.collnet_enable = settings.collnet_enable && !why_no_collnet(cluster, settings, machines);
  if (settings.tuner.table) {
    // The example plugin also lowers two of the figures by which NCCL picks where no row does.
    settings.release.tuning.tree_cap.blackwell.back() = 15;
    settings.release.tuning.ring_ll128_cap.blackwell.back() = 20;
  }
  return settings;
}

int count_job_nodes(const Cluster& cluster, const Job& job) {
  return job.nodes.empty() ? cluster.nodes() : static_cast<int>(job.nodes.size());
}

void warn_of_unused_sharp(const Cluster& cluster, const Communicator& comm, bool enabled,
                          Warnings& warnings) {
  if (comm.nodes == 1 || comm.agreed.collnet_chain) return;
  if (enabled) {
    warnings.add(comm.settings.where("NCCL_COLLNET_ENABLE"),
                 fmt::format("has no effect, as {}",
                             why_no_collnet(cluster, comm.settings, comm.layout.machines)
                                 .value_or("CollNet serves at most 8 GPUs in a node or NVLink domain")));
  } else if (cluster.network.sharp) {
    warnings.add("network.sharp has no effect: NCCL uses SHARP only with NCCL_COLLNET_ENABLE=1");
  }
}

void warn_of_surprises(const Cluster& cluster, const Communicator& comm, Warnings& warnings) {
  const Settings& settings = comm.settings;
  const int first_release = comm.highest_compute_capability >= 100  ? 25
                            : comm.highest_compute_capability >= 90 ? 16
                                                                    : 0;
  if (settings.release.version.minor < first_release) {
    warnings.add(fmt::format("NCCL {} is older than these GPUs, for which it has no tuning before 2.{}",
                             to_string(settings.release.version), first_release));
  }
  if (comm.nodes > 1 && comm.network != cluster.network.kind) {
    warnings.add(
        "the settings force NCCL's Socket transport: every NIC is taken to carry TCP, without GPUDirect");
  }
  if (comm.nodes > 1 && settings.ib_disable && comm.network != NetworkKind::tcp) {
    warnings.add(settings.where("NCCL_IB_DISABLE"),
                 "has no effect: it turns off only NCCL's own InfiniBand and RoCE transport; NCCL_NET=Socket "
                 "turns off a plugin");
  }
  if (const int split = comm.layout.run_at(&MachineRun::first_rank, 0).nodes_each;
      split > cluster.nodes_per_machine) {
    warnings.add(
        fmt::format("NCCL treats each machine as {} nodes, and sends between them over the network", split));
  }
  warn_of_ring_fallback(comm, warnings);
}

}  // namespace

Plan::Plan(const Cluster& cluster, Job job, const std::vector<Allocation>& allocations,
           const Settings& settings, Warnings& warnings)
    : comm_(std::make_shared<const Communicator>(
          cluster, allocations,
          within_reach(with_plugin(settings, cluster, count_job_nodes(cluster, job), warnings), cluster,
                       allocations),
          warnings)),
      tuner_(std::make_shared<const Tuner>(comm_->settings, comm_->nodes, comm_->ranks, warnings)),
      job_(std::move(job)) {
  if (job_.graph && !settings.release.buffers.has_graphs)
    throw CannotRun({.key = "job.graph"}, "a CUDA graph cannot capture the calls of NCCL before 2.9");
  warn_of_unused_sharp(cluster, *comm_, settings.collnet_enable, warnings);
  warn_of_surprises(cluster, *comm_, warnings);
  // The settings of the network are for the job's other communicators, which warn of them if need be.
  if (comm_->nodes == 1 && count_job_nodes(cluster, job_) > cluster.nodes_per_machine) return;
  sockets_ = plan_sockets(*this, cluster, warnings);
  if (!sockets_ && (job_.cores_per_rank || !job_.bindings.empty())) {
    warnings.add("job.cores_per_rank and job.bindings have no effect: they place TCP traffic between nodes");
  } else if (sockets_ && sockets_->threads == 0 &&
             std::ranges::any_of(job_.bindings,
                                 [](const Binding& binding) { return binding.cpu || binding.cores; })) {
    warnings.add("the cores in job.bindings have no effect: there are no socket threads to bind");
  }
}

const Settings& Plan::settings() const { return comm_->settings; }
Chooser Plan::tuner() const { return tuner_->kind(); }
const std::string& Plan::tuner_name() const { return tuner_->name(); }
Plan Plan::judged_by(Judge judge) const {
  Plan other = *this;
  other.judge_ = std::move(judge);
  return other;
}

int Plan::planes() const { return comm_->planes; }

Plan Plan::on_machines_like(int rank, int machines) const {
  const MachineRun run = layout().run_at(&MachineRun::first_rank, rank);
  const auto keep_its_nodes = [&](auto& nodes) {
    nodes = {nodes.begin() + run.first_shape, nodes.begin() + run.first_shape + run.nodes_each};
  };
  const auto comm = std::make_shared<Communicator>(*comm_);
  keep_its_nodes(comm->machine_nodes);
  keep_its_nodes(comm->layout.machine_nodes);
  comm->layout.runs.clear();
  comm->layout.machines = machines;
  comm->machines.resize(machines);
  std::iota(comm->machines.begin(), comm->machines.end(), 0);
  comm->ranks = comm->layout.ranks();
  comm->nodes = comm->layout.nodes();
  Plan other = *this;
  other.comm_ = comm;
  return other;
}

Plan Plan::moved_to(const std::vector<Allocation>& allocations) const {
  const auto comm = std::make_shared<Communicator>(*comm_);
  comm->machines.clear();
  for (const Allocation& allocation : allocations) {
    for (int i = 0; i < allocation.machines; ++i) comm->machines.push_back(allocation.machine + i);
  }
  Plan other = *this;
  other.comm_ = comm;
  return other;
}

const Layout& Plan::layout() const { return comm_->layout; }
int Plan::machine_of(int rank) const { return comm_->machines[layout().machine_of(rank)]; }
DeviceId Plan::gpu_of(int rank) const { return comm_->gpu_of(rank).device; }
int Plan::channels() const { return comm_->channels; }
int Plan::nvls_channels() const { return comm_->nvls_channels; }
NetworkKind Plan::network_kind() const { return comm_->network; }
const SearchResult& Plan::ring_search() const { return comm_->agreed.ring; }
const SearchResult& Plan::tree_search() const { return comm_->agreed.tree; }
const std::optional<SearchResult>& Plan::nvls_search() const { return comm_->agreed.nvls; }
const std::optional<SearchResult>& Plan::collnet_chain_search() const { return comm_->agreed.collnet_chain; }
const std::optional<SearchResult>& Plan::collnet_direct_search() const {
  return comm_->agreed.collnet_direct;
}

std::vector<Candidate> Plan::by_estimate(const Call& call) const { return list_candidates(*comm_, call); }

std::vector<Candidate> Plan::candidates(const Call& call, const std::stop_token& stop) const {
  std::vector<Candidate> found = by_estimate(call);
  if (found.size() < 2 || call.strategy != Strategy::nccl) return found;
  const Candidate* pick = tuner_->advise(*comm_, call, found).pick;
  if (judge_) {
    const Candidate fastest = judge_(call, stop);
    pick = find_candidate(found, fastest.algorithm, fastest.protocol);
  }
  if (pick != nullptr) {
    const auto place = found.begin() + (pick - found.data());
    std::rotate(found.begin(), place, place + 1);
  }
  return found;
}

std::optional<Candidate> Plan::symmetric_kernel(const Call& call) const {
  if (job_.buffers != BufferKind::symmetric) return std::nullopt;
  const std::optional<Candidate> best = best_symmetric_kernel(*comm_, call);
  if (!best || best->protocol != Protocol::ll || !settings().release.buffers.symmetric_ll_yields) return best;
  const std::vector<Candidate> usual = by_estimate(call);
  const bool stays = job_.gpus_per_thread == 1 && !usual.empty() && usual.front().protocol == Protocol::ll;
  return stays ? best : std::nullopt;
}

std::optional<std::string_view> Plan::why_not_symmetric(const Call& call) const {
  return nccl::why_not_symmetric(*comm_, call);
}

std::optional<std::string_view> Plan::why_not_registered(const Call& call, Algorithm algorithm,
                                                         Protocol protocol) const {
  return nccl::why_not_registered(*comm_, job_, call, algorithm, protocol);
}

Choice Plan::choose(const Call& call, const std::stop_token& stop) const {
  if (const std::optional<Candidate> kernel = symmetric_kernel(call))
    return choose(call, kernel->algorithm, kernel->protocol);
  if (is_point_to_point(call.collective) && call.strategy == Strategy::nccl)
    return choose(call, Algorithm::p2p, Protocol::simple);
  const std::vector<Candidate> found = candidates(call, stop);
  if (found.empty()) refuse(*comm_, call);
  require_carried(*comm_, call, found[0].protocol);
  Choice choice = choose(call, found[0].algorithm, found[0].protocol);
  if (tuner() == Chooser::closed_tuner && call.strategy == Strategy::nccl) choice.chooser = tuner();
  return choice;
}

Choice Plan::choose(const Call& call, Algorithm algorithm, Protocol protocol) const {
  if (call.collective == Collective::transfer) return cut_transfer(*comm_, call);
  if (is_moe(call.collective)) {
    if (job_.executor != Executor::nccl)
      throw CannotRun({.key = "job.executor"}, "our own code cannot run DeepEP's kernels");
    return choose_deepep(*comm_, call);
  }
  if (is_what_if(algorithm)) return divide_what_if(*comm_, call, algorithm, protocol);
  if (algorithm == Algorithm::p2p)
    return choose_p2p(*comm_, call, find_registration(*comm_, job_, call, algorithm, Protocol::simple));
  if (is_symmetric(algorithm)) return divide_symmetric(*comm_, call, algorithm, protocol);
  const Registration registration = find_registration(*comm_, job_, call, algorithm, protocol);
  if (tuner() == Chooser::nccl) return divide_work(*comm_, call, algorithm, protocol, registration);
  const std::vector<Candidate> allowed = by_estimate(call);
  const auto [pick, channels] = tuner_->advise(*comm_, call, allowed);
  const bool is_pick = pick != nullptr && pick == find_candidate(allowed, algorithm, protocol);
  Choice choice =
      divide_work(*comm_, call, algorithm, protocol, registration, is_pick || pick == nullptr ? channels : 0);
  if (is_pick) choice.chooser = tuner();
  return choice;
}

Hop Plan::hop(Algorithm algorithm, int channel, int from, int to) const {
  Hop hop = find_hop(*comm_, wired_like(algorithm), channel, from, to);
  const std::optional<DeviceId> port = job_.binding_of(channel).port;
  if (port && hop.transport == Transport::net && uses_sockets(comm_->network))
    hop.send.ports = hop.receive.ports = {*port};
  return hop;
}

}  // namespace collsim::inline nccl

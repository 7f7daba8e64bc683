#include "sim/timing/hosts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace collsim::inline timing {
namespace {

/// How far the times of communicators may differ for all to end their loops together.
constexpr double together_tolerance = 0.01;

Time time_of_loop(const CallLoop& calls) { return calls.time_per_call().value(); }

}  // namespace

Job job_of(const System& communicator) {
  Job job = communicator.job();
  job.late_starts.clear();
  if (communicator.scenario().workload) return job;  // There a late rank holds up the step, not each call.
  for (const LateStart& late : communicator.job().late_starts) {
    if (const std::optional<int> rank = communicator.rank_of(late.rank))
      job.late_starts.push_back({*rank, late.delay.scaled(1 / communicator.speed_of(Limit::launch))});
  }
  return job;
}

Measure measure_of(const System& system, const Call& call, const SimulationOptions& options) {
  if (system.scenario().workload || options.lone_call || is_moe(call.collective)) return Measure::first_call;
  return call.collective == Collective::alltoallv ? Measure::slowest_thread : Measure::mean;
}

Load late_start_as_load(const LateStart& late) {
  return {fmt::format("rank {} starts late", late.rank), late.delay, 0};
}

Time launch_cost(const System& system, Collective collective, const GpuCosts& gpu, const Launched& launched) {
  const HostCosts& host = system.costs().host;
  const Release& release = system.plan().settings().release;
  if (is_moe(collective)) return {};  // DeepEP's tests time the kernel alone.
  const Time for_proxies = host.launch_per_connection.scaled(launched.network_connections);
  if (system.job().graph) {
    // Each launch of the graph but the first overlaps the one before, and callbacks have their own thread.
    const Time replay = host.graph_node.scaled(1 - 1.0 / system.job().graph_launches);
    const bool calls_back =
        launched.network_connections > 0 || release.work.source == WorkSource::host_in_turn;
    return std::max(replay, calls_back ? host.graph_callback + for_proxies : Time());
  }
  const bool one_call =
      release.p2p.has_exchange_calls && has_blocks(collective) && collective != Collective::alltoallv;
  return host.launch + gpu.kernel_launch +
         (one_call ? host.launch_per_peer : host.launch_per_message).scaled(launched.messages) +
         gpu.launch_per_channel.scaled(launched.channels) + for_proxies;
}

Time loop_overhead(const System& system) {
  const Job& job = system.job();
  const HostCosts& host = system.costs().host;
  if (!job.graph) return host.wait;
  // No call can end before its thread has launched the whole graph on the last of its GPUs.
  return (host.wait + host.graph_node * job.iterations * job.gpus_per_thread) / job.graph_launches;
}

KernelStart kernel_start(const System& system, const Choice& choice, const GpuCosts& gpu) {
  const KernelStart usual{gpu.kernel_gap, block_stagger};
  if (choice.algorithm == Algorithm::deepep_low_latency)
    return {usual.gap + system.costs().deepep.low_latency_kernel};
  if (system.job().executor != Executor::nccl || is_deepep(choice.algorithm)) return usual;
  const Time fetch = system.costs().host.work_fetch;
  switch (system.plan().settings().release.work.source) {
    case WorkSource::host_in_turn: {
      const bool in_arguments = choice.channels == 1 && choice.algorithm != Algorithm::p2p;
      return in_arguments ? usual : KernelStart{usual.gap + fetch, usual.stagger + fetch};
    }
    // A graph keeps the work in the GPU's memory.
    case WorkSource::host: return system.job().graph ? usual : KernelStart{usual.gap + fetch, usual.stagger};
    default: return usual;
  }
}

Hosts::Hosts(const System& system, const SimulationOptions& options)
    : in_workload_(system.scenario().workload != nullptr), options_(options) {
  if (!in_workload_ && !system.job().late_starts.empty())
    latest_ = std::ranges::max(system.job().late_starts, {}, &LateStart::delay);
}

void Hosts::add(const System& communicator, const Call& call, int ranks, std::vector<Time> launch_costs,
                const Folding& folding) {
  if (in_workload_) std::ranges::fill(launch_costs, Time());  // Its host is ahead of the GPUs.
  const Measure measure = measure_of(communicator, call, options_);
  Job job = job_of(communicator);
  if (is_moe(call.collective)) job.iterations = 1;
  if (folding.merges_heads()) {
    // The switch waits for the last GPU that a thread launches on.
    for (Time& cost : launch_costs) cost = cost * job.gpus_per_thread;
    job.gpus_per_thread = 1;
  }
  loops_.emplace_back(job, launch_costs, loop_overhead(communicator), measure, options_.exact);
  ranks_.push_back(ranks);
}

bool Hosts::have_their_times() const {
  return std::ranges::all_of(loops_, [](const CallLoop& calls) { return calls.time_per_call().has_value(); });
}

const CallLoop& Hosts::slowest() const { return *std::ranges::max_element(loops_, {}, time_of_loop); }

bool Hosts::stopped_too_soon() const {
  const Time fastest = time_of_loop(*std::ranges::min_element(loops_, {}, time_of_loop));
  return ratio(time_of_loop(slowest()), fastest) > 1 + together_tolerance &&
         std::ranges::any_of(loops_, &CallLoop::was_projected);
}

Timing Hosts::summarize(ByLimit<std::optional<Load>> busiest, std::optional<ByLimit<Time>> path) const {
  const CallLoop& calls = slowest();
  const Stamp& ending = calls.last_ending();
  Timing timing{.time = time_of_loop(calls),
                .last_rank = ending.at() / calls.calls_ended(),
                .busiest = std::move(busiest),
                .stats = {calls.calls_ended()}};
  if (timing.time > Time()) timing.host_utilisation = ratio(calls.launch_period(), timing.time);
  if (!in_workload_) {
    const double ranks = std::accumulate(ranks_.begin(), ranks_.end(), 0.0);
    for (std::size_t i = 0; i < loops_.size(); ++i)
      timing.time -= (time_of_loop(calls) - time_of_loop(loops_[i])).scaled(ranks_[i] / ranks);
  }
  if (!path) {
    path.emplace();
    for (std::size_t i = 0; i < path->size(); ++i)
      (*path)[i] = ending.spent(static_cast<Limit>(i)) / calls.calls_ended();
  }
  const Time length = std::accumulate(path->begin(), path->end(), Time());
  for (std::size_t i = 0; i < path->size() && length > Time(); ++i)
    timing.path[i] = (*path)[i].scaled(ratio(timing.time, length));
  const Time launching = (*path)[Limit::launch] * calls.calls_ended();
  if (latest_ && latest_->delay * 2 > launching && latest_->delay < launching.scaled(1.01))
    timing.busiest[Limit::launch] = late_start_as_load(*latest_);
  return timing;
}

}  // namespace collsim::inline timing

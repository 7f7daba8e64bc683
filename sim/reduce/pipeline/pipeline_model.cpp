#include "sim/reduce/pipeline/pipeline_model.hpp"

#include <map>
#include <numeric>

#include "model/hardware/link_table.hpp"
#include "model/hardware/wording.hpp"
#include "sim/timing/hosts.hpp"

namespace collsim::inline reduce {
namespace {

/// Channels that have the same lanes, links and shares cost the same, so the first of them stands for all.
Problem with_distinct_channels(const System& system, const Problem& whole) {
  constexpr double equal_shares = 1.02;
  const int distinct = whole.outline().distinct_channels.value();
  const std::vector<Bytes>& shares = whole.choice.shares;
  const bool alike = std::ssize(shares) % distinct == 0 && !system.plan().sockets() &&
                     ratio(std::ranges::max(shares), std::ranges::min(shares)) < equal_shares;
  return alike ? whole.with_channels(distinct) : whole;
}

std::vector<Participant> participants_of(const System& system, const Problem& problem) {
  std::vector<Participant> participants;
  for (std::size_t index = 0; index < system.communicators(); ++index) {
    const System communicator = system.communicator(index);
    const Layout& layout = index == 0 ? problem.layout : communicator.layout();
    participants.push_back({communicator, {layout, problem.call, problem.choice, problem.folding}});
  }
  return participants;
}

Time total_of(const ByLimit<Time>& path) { return std::accumulate(path.begin(), path.end(), Time()); }

/// Ties go to the lower number, so that the order of a hash table decides nothing.
const auto* busiest_link_of(const StageGraph& graph) {
  const auto most = std::ranges::max_element(
      graph.fabric(), {}, [](const auto& link) { return std::pair(link.second.all, -link.first); });
  return most != graph.fabric().end() ? &*most : nullptr;
}

}  // namespace

PipelineModel::Phase::Phase(const System& system, const Problem& problem, bool list_links)
    : participants(participants_of(system, problem)), graph(participants, list_links) {}

PipelineModel::PipelineModel(const System& system, const Problem& problem, bool list_links)
    : system_(system) {
  const std::vector<Problem> parts = problem.split_at_last_round();
  for (const Problem& part : parts)
    phases_.emplace_back(system, with_distinct_channels(system, part), list_links);
  loads_to_whole_ = ratio(problem.call.size, parts.front().call.size);
}

void PipelineModel::redraw(int seed) {
  system_ = system_.with_seed(seed);
  for (Phase& phase : phases_) phase.recurrence.reset();
}

Timing PipelineModel::time(const Fit& fit, const SimulationOptions& options) {
  for (Phase& phase : phases_) {
    if (!phase.recurrence) {
      phase.graph.route(system_.seed());
      phase.recurrence =
          phase.graph.is_ring() ? make_circulation(phase.graph) : make_flow_through(phase.graph);
    }
    phase.graph.time_stages(fit);
    phase.recurrence->restart(options.lone_call ? 1 : count_iterations(system_));
  }
  const StageGraph& graph = phases_.front().graph;
  const std::vector<Participant>& participants = phases_.front().participants;
  Hosts hosts(system_, options);
  for (std::size_t i = 0; i < participants.size(); ++i) {
    const Problem& problem = participants[i].problem;
    hosts.add(participants[i].system, problem.call, problem.layout.ranks(), graph.launch_costs()[i],
              problem.folding);
  }
  const auto for_each_kernel = [&](const auto& visit) {
    int kernel = 0;
    for (std::size_t i = 0; i < participants.size(); ++i) {
      for (int rank = 0; rank < std::ssize(graph.launch_costs()[i]); ++rank) visit(hosts[i], rank, kernel++);
    }
  };

  const std::vector<Time>& gaps = graph.kernel_gaps();
  std::vector<Time> starts(gaps.size());
  std::vector<Time> ends(gaps.size());
  for (int call = 0; !hosts.have_their_times(); ++call) {
    if (options.progress != nullptr) options.progress->throw_if_cancelled();
    for_each_kernel([&](const CallLoop& host, int rank, int kernel) {
      ends[kernel] = std::max(ends[kernel], host.launch_time(rank, call)) + gaps[kernel];
    });
    for (Phase& phase : phases_) {
      starts = ends;
      phase.recurrence->call(starts, ends);
    }
    for_each_kernel([&](CallLoop& host, int rank, int kernel) {
      Stamp end;
      end.advance(ends[kernel], Limit::launch);
      host.call_ended(rank, call, end);
    });
  }

  // Whatever of the last rank's time the last call's path does not explain, it waited for launches.
  ByLimit<Time> path = critical_path();
  const Time last_rank = hosts.summarize({}).last_rank;
  path[Limit::launch] += std::max(last_rank - total_of(path), gaps.front());
  Timing timing = hosts.summarize(busiest(last_rank), path);
  for (const MachineKind& kind : graph.kinds())
    timing.sm_utilisation =
        std::clamp(ratio(kind.busiest_lane, last_rank) * loads_to_whole_, timing.sm_utilisation, 1.0);
  return timing;
}

ByLimit<Time> PipelineModel::critical_path() const {
  ByLimit<Time> path{};
  for (const Phase& phase : phases_)
    std::ranges::transform(path, phase.recurrence->critical_path(), path.begin(), std::plus());
  return path;
}

ByLimit<std::optional<Load>> PipelineModel::busiest(Time call) const {
  const StageGraph& graph = phases_.front().graph;
  ByLimit<std::optional<Load>> loads;
  for (const MachineKind& kind : graph.kinds()) {
    for (std::size_t part = 0; part < loads.size(); ++part) {
      if (kind.busiest[part] && kind.busiest[part]->busy > loads[part].value_or(Load{}).busy)
        loads[part] = kind.busiest[part];
    }
  }
  if (const auto* most = busiest_link_of(graph)) {
    const Fabric& fabric = *system_.cluster().fabric;
    const FabricLink link = fabric.links().link(most->first);
    loads[Limit::fabric] = Load{
        fabric.name(link) + (link.link ? ", " + count_of(most->second.flows, "flow") : ""), most->second.all};
  }
  for (std::optional<Load>& load : loads) {
    if (!load) continue;
    load->busy = load->busy.scaled(loads_to_whole_);
    load->utilisation = std::min(ratio(load->busy, call), 1.0);
  }
  return loads;
}

std::vector<LinkLoad> PipelineModel::links() const {
  const StageGraph& graph = phases_.front().graph;
  std::vector<LinkLoad> links;
  for (const MachineKind& kind : graph.kinds())
    links.insert(links.end(), kind.links.begin(), kind.links.end());
  for (const auto& [number, total] : std::map(graph.fabric().begin(), graph.fabric().end())) {
    const Fabric& fabric = *system_.cluster().fabric;
    const FabricLink link = fabric.links().link(number);
    links.push_back({fabric.name(link),
                     Limit::fabric,
                     {},
                     {},
                     link,
                     fabric.links().rate(number),
                     Bytes(1).scaled(total.bytes),
                     total.all});
  }
  for (LinkLoad& link : links) {
    link.bytes = link.bytes.scaled(loads_to_whole_);
    link.busy = link.busy.scaled(loads_to_whole_);
  }
  return links;
}

Time PipelineModel::strain() const {
  const StageGraph& graph = phases_.front().graph;
  const auto heaviest =
      std::ranges::max_element(graph.kinds(), {}, [](const MachineKind& kind) { return kind.longest.at; });
  const auto* link = busiest_link_of(graph);
  // Flows bunch on a link between switches well before it is the busiest part.
  const Time most = std::max(heaviest->longest.at, link != nullptr ? link->second.all.scaled(1.25) : Time());
  return (most - graph.typical().longest.at).scaled(loads_to_whole_);
}

std::vector<FabricFlow> PipelineModel::fabric_flows() const {
  std::vector<FabricFlow> flows = phases_.front().graph.fabric_flows();
  for (FabricFlow& flow : flows) flow.bytes *= loads_to_whole_;
  return flows;
}

}  // namespace collsim::inline reduce

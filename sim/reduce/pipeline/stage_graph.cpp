#include "sim/reduce/pipeline/stage_graph.hpp"

#include <map>
#include <utility>

#include "sim/timing/fabric_links.hpp"

namespace collsim::inline reduce {
namespace {

/// All that a machine's stages depend on, of itself or of a neighbour.
std::vector<int> traits_of_machines(const Problem& problem) {
  const Layout& layout = problem.layout;
  const int root =
      has_root(problem.call.collective) ? layout.machine_of(problem.call.root) : Neighbours::nobody;
  const bool paired = layout.paired_rings && problem.choice.algorithm == Algorithm::ring;
  std::vector<int> traits(layout.machines);
  for (int machine = 0; machine < layout.machines; ++machine)
    traits[machine] =
        4 * layout.shape_index(machine) + (paired ? machine % 2 * 2 : 0) + (machine == root ? 1 : 0);
  return traits;
}

/// Only in a balanced tree do a machine's two children meet different ranks of it.
bool slots_differ(const Problem& problem) {
  return problem.outline().pipeline != Pipeline::trees ||
         (problem.choice.algorithm == Algorithm::tree &&
          problem.layout.tree_pattern == TreePattern::balanced);
}

int cluster_machine(const Participant& participant, int machine) {
  return participant.system.plan().machine_of(participant.problem.layout.machine_start(machine));
}

}  // namespace

StageGraph::StageGraph(std::span<const Participant> participants, bool list_links)
    : participants_(participants), outline_(participants.front().problem.outline()) {
  std::vector<std::vector<Neighbours>> neighbours;
  for (const Participant& participant : participants) {
    const Layout& layout = participant.problem.layout;
    std::vector<Neighbours>& own = neighbours.emplace_back();
    own.reserve(layout.machines);
    for (int machine = 0; machine < layout.machines; ++machine)
      own.emplace_back(layout, outline_.pipeline, machine);
  }
  const std::vector<Host> hosts = find_kinds(neighbours, list_links);
  std::vector<std::vector<Placed>> placed;
  placed.reserve(neighbours.size());
  for (const std::vector<Neighbours>& machines : neighbours) placed.emplace_back(machines.size());
  std::size_t stages = 0;
  for (const Host& host : hosts) {
    for (std::size_t i = 0; i < host.members.size(); ++i) {
      const MachineKind::Member& member = host.members[i];
      placed[member.participant - participants.data()][member.machine].stages = &host.kind->communicators[i];
      stages += host.kind->communicators[i].stages.size();
    }
  }
  stages_.reserve(stages);
  inputs_.reserve(stages);
  for (int participant = 0; participant < std::ssize(participants); ++participant)
    add_communicator(participant, placed[participant], neighbours[participant]);
  for (const Host& host : hosts) add_contentions(host, placed);
  std::vector<const MachineKind*> by_load;
  for (const Host& host : hosts) {
    if (host.kind != nullptr) by_load.push_back(host.kind);
  }
  const auto middle = by_load.begin() + std::ssize(by_load) / 2;
  std::ranges::nth_element(by_load, middle, {}, [](const MachineKind* kind) { return kind->longest.at; });
  typical_ = *middle;
  parts_in_machines_ = shared_parts_.size();
  shares_in_machines_ = shares_.size();
}

std::vector<StageGraph::Host> StageGraph::find_kinds(const std::vector<std::vector<Neighbours>>& neighbours,
                                                     bool list_links) {
  std::vector<Host> hosts(participants_.front().system.cluster().machines);
  std::vector<std::vector<int>> descriptions(hosts.size());
  for (int index = 0; index < std::ssize(participants_); ++index) {
    const Participant& participant = participants_[index];
    const std::vector<int> traits = traits_of_machines(participant.problem);
    const bool by_slot = slots_differ(participant.problem);
    for (int machine = 0; machine < std::ssize(traits); ++machine) {
      const int host = cluster_machine(participant, machine);
      hosts[host].members.push_back({&participant, machine});
      std::vector<int>& description = descriptions[host];
      description.reserve(2 + 3 * Neighbours::slots);
      description.insert(description.end(), {index, traits[machine]});
      for (int slot = 0; slot < Neighbours::slots; ++slot) {
        const int other = neighbours[index][machine][slot];
        if (other == Neighbours::nobody) continue;
        const int slot_there =
            by_slot ? neighbours[index][other].slot_of(machine, Neighbours::tree_of_slot(slot)) : 0;
        description.insert(description.end(), {-1 - slot, traits[other], slot_there});
        // The round trip limits a TCP flow.
        if (participant.system.plan().sockets())
          description.push_back(static_cast<int>(
              cable_latency(participant.system.cluster(), host, cluster_machine(participant, other)).us()));
      }
    }
  }

  std::map<std::vector<int>, const MachineKind*> known;
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    if (hosts[host].members.empty()) continue;
    const MachineKind*& kind = known[std::move(descriptions[host])];
    if (kind == nullptr) kind = &kinds_.emplace_back(hosts[host].members, list_links);
    hosts[host].kind = kind;
  }
  return hosts;
}

void StageGraph::add_communicator(int participant, std::vector<Placed>& machines,
                                  const std::vector<Neighbours>& neighbours) {
  auto next_stage = static_cast<int>(stages_.size());
  std::vector<int> in_cluster;
  for (Placed& machine : machines) {
    machine.first_stage =
        std::exchange(next_stage, next_stage + static_cast<int>(machine.stages->stages.size()));
    in_cluster.push_back(cluster_machine(participants_[participant], static_cast<int>(in_cluster.size())));
  }

  std::vector<Time>& launch_costs = launch_costs_.emplace_back();
  for (int machine = 0; machine < std::ssize(machines); ++machine) {
    const MachineStages& own = *machines[machine].stages;
    const auto first_kernel = static_cast<int>(kernel_gaps_.size());
    machines[machine].first_crossing = static_cast<int>(crossings_.size());
    for (const MachineStages::Stage& stage : own.stages) {
      stages_.push_back(
          {&stage.cost, stage.kernel ? first_kernel + *stage.kernel : -1, static_cast<int>(inputs_.size())});
      for (const MachineStages::Input& input : stage.inputs) {
        int from = machines[machine].first_stage + input.from;
        if (input.arrives) {
          const MachineStages::Arrival& arrival = own.arrivals[input.from];
          const int sender = neighbours[machine][arrival.slot];
          const int slot = neighbours[sender].slot_of(machine, Neighbours::tree_of_slot(arrival.slot));
          from = machines[sender].first_stage +
                 machines[sender].stages->departure(slot, arrival.channel, arrival.from_rank);
          crossings_.push_back({from, static_cast<int>(inputs_.size()), participant, in_cluster[sender],
                                in_cluster[machine], &arrival});
        }
        inputs_.push_back({input.handover, from});
      }
    }
    launch_costs.insert(launch_costs.end(), own.launch_costs.begin(), own.launch_costs.end());
    kernel_gaps_.insert(kernel_gaps_.end(), own.kernel_gaps.begin(), own.kernel_gaps.end());
  }
}

void StageGraph::add_contentions(const Host& host, const std::vector<std::vector<Placed>>& placed) {
  if (host.kind == nullptr) return;
  for (const Contention& contention : host.kind->contentions) {
    shared_parts_.push_back({static_cast<int>(shares_.size()), static_cast<int>(contention.contenders.size()),
                             contention.kind, contention.is_thread});
    for (const Contention::Contender& contender : contention.contenders) {
      const MachineKind::Member& member = host.members[contender.communicator];
      const Placed& machine = placed[member.participant - participants_.data()][member.machine];
      const int stage = contender.arrives ? crossings_[machine.first_crossing + contender.stage].stage
                                          : machine.first_stage + contender.stage;
      shares_.push_back({stage, contender.all});
    }
  }
}

void StageGraph::set_detour(Crossing& crossing, Time detour) {
  const Time more = detour - std::exchange(crossing.detour, detour);
  inputs_[crossing.input].latency += more;
  inputs_[crossing.input].credit += more * crossing.arrival->first.credit_trips;
  inputs_[stages_[crossing.stage].first_input].credit += more * crossing.arrival->first.release_trips;
}

template <class Visit>
void StageGraph::for_each_flow_of(const Crossing& crossing, Visit visit) const {
  const MachineStages::Arrival& arrival = *crossing.arrival;
  const Participant& participant = participants_[crossing.participant];
  const System& system = participant.system;
  bool leaves_leaf = false;
  const auto add_flow = [&](int /*flow*/, Place out, Place in, std::uint64_t hash) {
    if (visit(system.endpoint_of(out.machine, out.device), system.endpoint_of(in.machine, in.device), hash))
      leaves_leaf = true;
  };
  // Channels that stand for others have those flows too.
  const Choice& choice = participant.problem.choice;
  const bool merged = participant.channel_weight() > 1;
  for (int channel = arrival.channel; channel < (merged ? choice.channels : arrival.channel + 1);
       channel += static_cast<int>(choice.shares.size())) {
    for_each_flow(system.group(), channel, {crossing.from, arrival.from_gpu}, {crossing.to, arrival.to_gpu},
                  arrival.hop, arrival.first.fabric.flows, add_flow);
    if (!leaves_leaf && arrival.hop.send.ports.size() == 1) break;
  }
}

std::vector<FabricFlow> StageGraph::fabric_flows() const {
  const Fabric& fabric = *participants_.front().system.cluster().fabric;
  std::vector<FabricFlow> flows;
  for (const Crossing& crossing : crossings_) {
    const MachineStages::Arrival& arrival = *crossing.arrival;
    const FabricUse& use = arrival.first.fabric;
    const double bytes = arrival.bytes / use.flows * use.load * share_of_port_pair(arrival.hop);
    for_each_flow_of(crossing, [&](Endpoint from, Endpoint to, std::uint64_t hash) {
      if (fabric.leaf_of(from) == fabric.leaf_of(to)) return false;
      flows.push_back({from, to, hash, bytes});
      return true;
    });
  }
  return flows;
}

void StageGraph::route(int seed) {
  const System& system = participants_.front().system;
  if (!system.cluster().fabric) return;
  struct Visit {
    LinkNumber link;
    Crossing* crossing;
    Time first;
    Time all;
  };
  std::vector<Visit> visits;
  Router router = make_router(system.with_seed(seed));
  fabric_.clear();

  for (Crossing& crossing : crossings_) {
    const MachineStages::Arrival& arrival = *crossing.arrival;
    const FabricUse& use = arrival.first.fabric;
    const double load = use.load * share_of_port_pair(arrival.hop);
    Time detour;
    crossing.on_fabric = {};
    const auto add_flow = [&](Endpoint from, Endpoint to, std::uint64_t hash) {
      const FabricPath& path = router.route(from, to, hash);
      detour = std::max(detour, detour_of(system, path));
      for (const FabricLeg& leg : path.legs) {
        const Pace pace = Pace(leg.rate * use.efficiency * system.speed_of(Limit::fabric)) * load;
        FabricTotal& link = fabric_[leg.link];
        link.bytes += arrival.bytes / use.flows * load * leg.share;
        ++link.flows;

        visits.push_back({leg.link, &crossing, arrival.first.size * pace / (use.split ? use.flows : 1),
                          Bytes(1).scaled(arrival.bytes / use.flows) * pace});
      }
      return path.switches > 1;
    };
    for_each_flow_of(crossing, add_flow);
    set_detour(crossing, detour);
  }

  shared_parts_.resize(parts_in_machines_);
  shares_.resize(shares_in_machines_);
  // A first message is sure to meet only those that go between the same two machines.
  const auto company = [](const Visit& visit) {
    return std::tuple(visit.link, visit.crossing->from, visit.crossing->to);
  };
  std::ranges::stable_sort(visits, {}, company);
  const double when_colliding = collision_efficiency(system);
  for (auto first = visits.begin(), end = first; first != visits.end(); first = end) {
    if (first == visits.begin() || first->link != first[-1].link)
      shared_parts_.push_back({static_cast<int>(shares_.size()), 0, Limit::fabric, false});
    FabricTotal& link = fabric_[first->link];
    Time together;
    for (; end != visits.end() && company(*end) == company(*first); ++end) together += end->first;
    for (const Visit& visit : std::span(first, end)) {
      Bounds& bounds = visit.crossing->on_fabric;
      bounds = {std::max(bounds.alone, visit.first), std::max(bounds.crowded, together)};
      link.all += shares_
                      .emplace_back(Share{visit.crossing->stage,
                                          link.flows > 1 ? visit.all.scaled(1 / when_colliding) : visit.all})
                      .all;
      ++shared_parts_.back().shares;
    }
  }
}

void StageGraph::time_stages(const Fit& fit) {
  fit_ = fit;
  const double typical_steps = static_cast<double>(std::max<std::int64_t>(typical_->steps, 1));
  lost_ = typical_->longest.at.scaled(fit.lost_share + fit.lost_steps / typical_steps);
  const auto stretched = [&](const Stage& stage, const Bounds& bounds) {
    return bounds.at(stage.kernel >= 0 ? fit.overlap_of_lanes : fit.overlap_on_network).scaled(fit.stretch);
  };
  const auto take_at_least = [](Stage& stage, Time all, Limit limit) {
    if (all <= stage.all) return;
    stage.all = all;
    stage.paced_by = limit;
  };
  const auto include = [&](Stage& stage, const StageCost& cost) {
    if (const Time step = stage.lead + stretched(stage, cost.move); step > stage.step) {
      stage.step = step;
      stage.limit = cost.move_limit;
    }
    const Time all = stretched(stage, cost.all);
    take_at_least(stage, all + time_lost(all), cost.move_limit);
  };
  for (Stage& stage : stages_) {
    stage.step = stage.all = {};
    stage.lead = stretched(stage, stage.cost->lead);
    include(stage, *stage.cost);
  }
  for (const Crossing& crossing : crossings_) {
    Stage& stage = stages_[crossing.stage];
    include(stage, crossing.arrival->cost);
    if (const Time step = stage.lead + crossing.on_fabric.at(fit.overlap_on_network); step > stage.step) {
      stage.step = step;
      stage.limit = Limit::fabric;
    }
  }
  // All of a ring's stages work from the start of a call to its end, so each waits for all that its parts
  // have to do.
  if (is_ring()) {
    for_each_shared_part([&](std::span<const Share> shares, const SharedPart& part) {
      Time all;
      for (const Share& share : shares) all += work_of(share, part);
      for (const Share& share : shares) take_at_least(stages_[share.stage], all + time_lost(all), part.kind);
    });
  }

  // A window of slices takes at least the time that a slot needs to come back.
  for (int index = 0; index < std::ssize(stages_); ++index) {
    Stage& stage = stages_[index];
    for (const Input& input : inputs(index)) {
      const Time round_trip = stages_[input.from].step + input.latency + stage.step + input.credit;
      take_at_least(stage, round_trip * ((stage.cost->steps - 1) / input.window) + stage.step, Limit::window);
    }
    take_at_least(stage, stage.step, stage.limit);
  }
}

}  // namespace collsim::inline reduce

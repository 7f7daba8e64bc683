#include "sim/step/sharing/fair_shares.hpp"

#include <algorithm>

#include "model/hardware/link_table.hpp"
#include "model/nccl/deepep.hpp"
#include "model/nccl/p2p_order.hpp"
#include "model/schedule/p2p_messages.hpp"
#include "sim/reduce/fabric_flows.hpp"

namespace collsim::inline step {
namespace {

double utilisation(const Timing& timing, Limit kind) {
  return timing.busiest[kind] ? timing.busiest[kind]->utilisation : 0;
}

/// That leave a machine at one time.
double count_flows(const GroupCall& call) {
  const Layout& layout = call.group->subset(0)->plan.layout();
  const CommunicatorGroup::Set& set = call.group->sets().front();
  const double communicators = static_cast<double>(set.members.size()) * layout.machines / set.machines;
  if (const ExpertRouting* routing = call.choice.routing.get()) {
    const int local = layout.ranks_per_machine();
    const int peers =
        routing->forwards() ? routing->nodes() - 1 : layout.ranks() - (layout.machines > 1 ? local : 1);
    return communicators * local * peers * count_queue_pairs(*routing);
  }
  const auto parts = static_cast<double>(call.choice.shares.size());
  if (!is_between_all_pairs(call.call)) return communicators * parts;
  const double at_once = std::min<double>(layout.ranks() * parts, layout.p2p_channels * p2p_rounds_per_batch);
  const double leaving = layout.machines > 1 ? 1 - 1.0 / layout.machines : 1;
  return communicators * layout.ranks_per_machine() * at_once * leaving;
}

}  // namespace

FairShares::FairShares(const System& system, std::span<const GroupCall> calls, std::span<const Timing> alone,
                       const SimulationOptions& options)
    : system_(system), calls_(calls), alone_(alone), options_(options) {
  std::map<int, std::vector<bool>> by_machine;
  for (std::size_t call = 0; call < calls.size(); ++call) {
    for (const int machine : calls[call].group->machines())
      by_machine.try_emplace(machine, calls.size()).first->second[call] = true;
  }
  for (const auto& entry : by_machine) neighbourhoods_.insert(entry.second);
}

/// All flows speed up together. Those of a call stop when one of its links is full, or it is as fast as
/// alone.
const std::map<int, double>& FairShares::speeds(const std::set<int>& running) {
  const auto [entry, is_new] = speeds_.try_emplace(running);
  std::map<int, double>& speeds = entry->second;
  if (!is_new) return speeds;
  if (options_.progress != nullptr) options_.progress->throw_if_cancelled();
  if (running.size() == 1) return speeds = {{*running.begin(), 1}};

  std::vector<double> spare(demand_of(*running.begin()).loads.size(), 1);
  std::set<int> rising = running;
  double reached = 0;  // Rounding must not take the level back.
  while (!rising.empty()) {
    std::vector<double> growth(spare.size());
    int next = *rising.begin();
    for (const int call : rising) {
      const Demand& demand = demand_of(call);
      for (std::size_t part = 0; part < spare.size(); ++part)
        growth[part] += demand.loads[part] / demand.of_a_flow;
      if (demand.of_a_flow < demand_of(next).of_a_flow) next = call;
    }
    double level = demand_of(next).of_a_flow;
    for (const int call : rising) {
      const std::vector<double>& loads = demand_of(call).loads;
      for (std::size_t part = 0; part < spare.size(); ++part) {
        if (loads[part] == 0 || spare[part] >= level * growth[part]) continue;
        level = spare[part] / growth[part];
        next = call;
      }
    }
    reached = std::max(reached, level);
    const Demand& stopped = demand_of(next);
    const double speed = speeds[next] = reached / stopped.of_a_flow;
    for (std::size_t part = 0; part < spare.size(); ++part) spare[part] -= stopped.loads[part] * speed;
    rising.erase(next);
  }
  return speeds;
}

const FairShares::Demand& FairShares::demand_of(int call) {
  const auto [entry, is_new] = demands_.try_emplace(call);
  Demand& demand = entry->second;
  if (!is_new) return demand;
  add_machine_loads(call, demand.loads);
  add_fabric_loads(call, demand.loads);
  const Timing& timing = alone_[call];
  constexpr double nearly_idle = 1e-6;
  const double load =
      timing.busiest[Limit::nic] ? utilisation(timing, Limit::nic) : std::ranges::max(demand.loads);
  demand.of_a_flow = std::max(load, nearly_idle) / std::max(count_flows(calls_[call]), 1.0);
  return demand;
}

void FairShares::add_machine_loads(int call, std::vector<double>& loads) const {
  for (const std::vector<bool>& runs : neighbourhoods_) {
    for (const Limit kind : shared_parts) {
      if (kind != Limit::fabric) loads.push_back(runs[call] ? utilisation(alone_[call], kind) : 0);
    }
  }
}

/// Where flows keep to one path, each call has its own busiest links. Otherwise all carry about the same.
void FairShares::add_fabric_loads(int call, std::vector<double>& loads) const {
  const Fabric* fabric = system_.cluster().fabric.get();
  if (fabric == nullptr) return;
  const double most = utilisation(alone_[call], Limit::fabric);
  if (fabric->routing() == Routing::adaptive) return loads.push_back(most);
  std::vector<FabricFlow> flows;
  if (most > 0) flows = list_fabric_flows(system_, *calls_[call].group, calls_[call].call, options_);
  const std::vector<double> busy = load_links(*fabric, flows, system_.seed());
  const double busiest = busy.empty() ? 0 : std::ranges::max(busy);
  for (const double seconds : busy) loads.push_back(busiest > 0 ? most * seconds / busiest : most);
}

}  // namespace collsim::inline step

#include "sim/reduce/draws.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/hardware/link_table.hpp"
#include "model/scenario/faults.hpp"
#include "sim/reduce/reduction.hpp"

namespace collsim::inline reduce {
namespace {

/// Loads that differ by less than this share of a time cannot change it by more.
constexpr double negligible_load = 0.01;

/// The 32-norm: one more flow on the busiest link outweighs many more links that are as busy.
double norm_of(const std::vector<double>& values, double largest) {
  constexpr int squarings = 5;
  double sum = 0;
  for (const double value : values) {
    double power = value / largest;
    for (int i = 0; i < squarings; ++i) power *= power;
    sum += power;
  }
  return largest * std::pow(sum, 1.0 / (1U << squarings));
}

}  // namespace

int count_draws(const System& system) {
  return system.cluster().fabric && system.scenario().nodes() > 1 ? system.cluster().fabric->draws()
                                                                  : count_seeds(system);
}

int count_seeds(const System& system) {
  return system.cluster().fabric ? system.cluster().fabric->seeds() : 1;
}

Draws::Draws(const System& system) : system_(system) {}

void Draws::add(const CommunicatorGroup* group, const Call& call, const Choice& choice, int runs,
                const SimulationOptions& options) {
  if (!ranks_draws(system_)) return;
  std::vector<FabricFlow> flows = group != nullptr
                                      ? list_fabric_flows(system_, *group, call, options)
                                      : list_fabric_flows({system_, {system_.layout(), call, choice}});
  std::erase_if(flows, [](const FabricFlow& flow) { return flow.bytes == 0; });
  if (flows.empty()) return;
  const Fabric& fabric = *system_.cluster().fabric;
  add_loads(fabric, flows, runs, loads_);
  if (fabric.links().is_damaged())
    add_loads(*system_.scenario().faults->healthy.fabric, flows, runs, undamaged_);
}

void Draws::add_loads(const Fabric& fabric, const std::vector<FabricFlow>& flows, int runs,
                      Loads& loads) const {
  loads.resize(count_draws(system_));
  for (int draw = 0; draw < std::ssize(loads); ++draw) {
    const std::vector<double> busy = load_links(fabric, flows, system_.seed() + draw);
    const double busiest = std::ranges::max(busy);
    loads[draw].busiest += busiest * runs;
    loads[draw].norm += norm_of(busy, busiest) * runs;
  }
}

std::vector<int> Draws::lightest_first(const Loads& loads) {
  std::vector<int> order(loads.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int draw) { return loads[draw].norm; });
  return order;
}

int Draws::typical(const std::function<Time(const System&)>& time_on) const {
  const int first = system_.seed();
  if (!differ()) return first;
  const std::vector<int> order = lightest_first(loads_);
  const std::size_t middle = order.size() / 2;
  if (undamaged_.empty()) return first + order[middle];

  // A fault that leaves the draw typical leaves the seed, so that the two results differ by the fault alone.
  const int usual = lightest_first(undamaged_)[middle];
  if (std::abs(loads_[usual].busiest / loads_[order[middle]].busiest - 1) < negligible_load)
    return first + usual;
  Scenario mended = system_.scenario();
  mended.cluster.fabric = mended.faults->healthy.fabric;
  const Time least = time_on(system_.with_scenario(mended).with_seed(first + usual));
  for (const int draw : std::span(order).subspan(middle)) {
    if (draw == usual || time_on(system_.with_seed(first + draw)) >= least) return first + draw;
  }
  return first + usual;
}

SeedSpread Draws::spread(SeedSpread::Draw typical, const std::function<Time(int seed)>& time_with) const {
  const std::vector<int> order = lightest_first(loads_);
  SeedSpread spread{static_cast<int>(order.size()), typical, typical, typical};
  const double usual = loads_[typical.seed - system_.seed()].norm;
  for (const int draw : {order.front(), order.back()}) {
    if (std::abs(loads_[draw].norm - usual) <= typical.time.seconds() * negligible_load) continue;
    const SeedSpread::Draw extreme{system_.seed() + draw, time_with(system_.seed() + draw)};
    if (extreme.time < spread.best.time) spread.best = extreme;
    if (extreme.time > spread.worst.time) spread.worst = extreme;
  }
  return spread;
}

}  // namespace collsim::inline reduce

#include <algorithm>

#include "sim/reduce/predict.hpp"
#include "sim/timing/division.hpp"

namespace collsim::inline reduce {
namespace {

bool cut_alike(const Choice& a, const Choice& b) {
  const auto cut = [](const Choice& c) {
    return std::tie(c.algorithm, c.protocol, c.shares, c.chunk, c.warps, c.network_protocol, c.network_chunk);
  };
  return cut(a) == cut(b);
}

Timing predict_crew(const System& job, const Division& division, const Division::Crew& crew, const Call& call,
                    const SimulationOptions& options) {
  Subsets subsets;
  for (const int member : crew.members) subsets.push_back(division.subset(member));
  const Plan& first = subsets.front()->plan;
  const Choice choice = first.choose(call);
  const bool alike = std::ranges::all_of(subsets, [&](const auto& other) {
    const Layout& layout = other->plan.layout();
    return layout.ranks() == first.layout().ranks() && layout.machines == first.layout().machines &&
           layout.paired_rings == first.layout().paired_rings && cut_alike(other->plan.choose(call), choice);
  });
  // The shortcuts shrink one schedule, and the others can follow only if they are cut the same way.
  if (!alike) return simulate_own_choices(job.with_subsets(subsets, false), call, options);
  // A period of more than one machine counts the cluster's, so the crew must leave none out.
  const bool regular = crew.regular && (crew.in_a_row || !first.layout().paired_rings);
  return predict(job.with_subsets(subsets, regular), call, choice, options);
}

}  // namespace

Timing predict_together(const System& system, const Division& division, const Call& call,
                        const SimulationOptions& options) {
  std::optional<Timing> slowest;
  ByLimit<std::optional<Load>> busiest;
  Stats stats;
  double total_us = 0;
  double ranks = 0;
  for (const Division::Crew& crew :
       options.exact ? std::vector{division.everyone()} : division.independent_crews(system)) {
    const Timing timing = predict_crew(system, division, crew, call, options);
    if (!slowest || timing.time > slowest->time) slowest = timing;
    for (std::size_t kind = 0; kind < busiest.size(); ++kind) {
      if (timing.busiest[kind]) busiest[kind] = timing.busiest[kind];
    }
    stats += timing.stats;
    total_us += timing.time.us() * static_cast<double>(crew.ranks);
    ranks += static_cast<double>(crew.ranks);
  }
  Timing timing = std::move(slowest.value());
  timing.stats = stats;
  for (std::size_t kind = 0; kind < busiest.size(); ++kind) {
    if (!timing.busiest[kind]) timing.busiest[kind] = busiest[kind];
  }
  if (system.scenario().workload || timing.time == Time()) return timing;
  const double share = total_us / ranks / timing.time.us();
  timing.time = timing.time.scaled(share);
  for (Time& part : timing.path) part = part.scaled(share);
  return timing;
}

}  // namespace collsim::inline reduce

#pragma once

#include "model/hardware/router.hpp"
#include "sim/reduce/exchange/cargo.hpp"

namespace collsim::inline reduce {

/// One communicator's part in an exchange.
struct Party {
  Party(const System& communicator, Problem of, const ExchangeScope& scope, std::optional<int> sampled);

  const GpuCosts& gpu_costs(int team) const;
  /// Of the whole call, for each simulated rank.
  std::vector<Time> launch_costs() const;

  System system;
  Problem problem;
  Teams teams;
  Batches batches;
  Cargoes cargoes;
  std::vector<Place> gpus;  // by team and then by member
};

/// The legs of a path that lie at one end of a bundle, or all.
enum class PathPart { whole, first_half, second_half };

/// Calls `visit(leg, tier, pace, load)` for each link between switches that a cargo from a team crosses.
/// Tiers count from the leaves, and the pace and the load are for each byte of the largest message. Returns
/// the most switches on a path.
template <class Visit>
int cross_switches(Router& router, const Party& party, int from, const Bundle& bundle, const Cargo& cargo,
                   PathPart part, Visit visit) {
  const int size = party.teams.size();
  const Place* senders = &party.gpus[static_cast<std::size_t>(from) * size];
  const Place* receivers =
      &party.gpus[static_cast<std::size_t>(party.teams.after(from, bundle.distance)) * size];
  const int nodes = party.system.cluster().nodes_per_machine;
  const int group = party.system.group();
  const double speed = cargo.way.sending->network().fabric.efficiency * party.system.speed_of(Limit::fabric);
  int switches = 1;
  std::uint64_t flow = 0;
  for (const Cargo::Stream& stream : cargo.streams) {
    if (stream.flow == 0)
      flow = hash_connection(group, bundle.channel, senders[stream.sender], receivers[stream.receiver]);
    flow = hash_next_flow(flow);
    const FabricPath& path =
        router.route({senders->machine * nodes + stream.out.node, stream.out.rail},
                     {receivers->machine * nodes + stream.in.node, stream.in.rail}, flow);
    switches = std::max(switches, path.switches);
    const std::size_t half = path.legs.size() / 2;
    const std::size_t end = part == PathPart::first_half ? half : path.legs.size();
    for (std::size_t index = part == PathPart::second_half ? half : 0; index < end; ++index) {
      const FabricLeg& leg = path.legs[index];
      visit(leg, static_cast<int>(std::min(index, path.legs.size() - 1 - index)),
            Pace(leg.rate * (speed / stream.load)), stream.load * leg.share);
    }
  }
  return switches;
}

}  // namespace collsim::inline reduce

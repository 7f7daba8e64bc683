#pragma once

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

/// Calls `visit(out, in, hash, load)` for each of the streams of a cargo from a team. The load is for each
/// byte of the largest message.
template <class Visit>
void for_each_stream(const Party& party, int from, const Bundle& bundle, const Cargo& cargo, Visit visit) {
  const int size = party.teams.size();
  const Place* senders = &party.gpus[static_cast<std::size_t>(from) * size];
  const Place* receivers =
      &party.gpus[static_cast<std::size_t>(party.teams.after(from, bundle.distance)) * size];
  const int nodes = party.system.cluster().nodes_per_machine;
  const int group = party.system.group();
  std::uint64_t hash = 0;
  for (const Cargo::Stream& stream : cargo.streams) {
    if (stream.flow == 0)
      hash = hash_connection(group, bundle.channel, senders[stream.sender], receivers[stream.receiver]);
    hash = hash_next_flow(hash);
    visit(Endpoint{senders->machine * nodes + stream.out.node, stream.out.rail},
          Endpoint{receivers->machine * nodes + stream.in.node, stream.in.rail}, hash, stream.load);
  }
}

}  // namespace collsim::inline reduce

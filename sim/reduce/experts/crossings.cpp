#include "sim/reduce/experts/crossings.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace collsim::inline reduce {
namespace {

/// Ranks that all send to each other's nodes, before their NICs are known.
struct Mesh {
  std::vector<Terminal> senders;
  std::vector<Terminal> receivers;
};

/// Of a dispatch. Forwarded tokens keep their index in the node, so each index has a mesh of its own.
std::vector<Mesh> list_meshes(const ExpertRouting& routing) {
  std::vector<Mesh> meshes;
  for (int rank = 0; rank < routing.ranks(); ++rank) {
    const std::size_t index = routing.forwards() ? routing.index_in_node(rank) : 0;
    if (index >= meshes.size()) meshes.resize(index + 1);
    Mesh& mesh = meshes[index];
    mesh.senders.push_back({rank, routing.node_of(rank), static_cast<double>(routing.layer().tokens)});
    if (!routing.forwards()) {
      mesh.receivers.push_back({rank, routing.node_of(rank), routing.copies_to_rank(rank)});
    } else if (mesh.receivers.empty()) {
      for (int node = 0; node < routing.nodes(); ++node)
        mesh.receivers.push_back({routing.forwarder(rank, node), node, routing.copies_to_node(node)});
    }
  }
  return meshes;
}

/// Null if all are in that node.
const Terminal* one_outside(const std::vector<Terminal>& terminals, int node) {
  if (!terminals.empty() && terminals.back().node != node) return &terminals.back();
  const auto found = std::ranges::find_if(terminals, [&](const Terminal& one) { return one.node != node; });
  return found != terminals.end() ? &*found : nullptr;
}

void count_tokens(std::vector<Terminal>& ends, const std::vector<Terminal>& others, int nodes, int turns) {
  std::vector<double> by_node(nodes);
  for (const Terminal& other : others) by_node[other.node] += other.weight;
  const double all = std::accumulate(by_node.begin(), by_node.end(), 0.0);
  for (Terminal& end : ends) end.tokens = end.weight * (all - by_node[end.node]) / turns;
}

/// The channels after which every rank has had all its NICs as often.
int count_turns(const TokenTraffic& traffic) {
  constexpr int most_nics_a_gpu = 16;
  const ExpertRouting& routing = traffic.routing();
  std::set<int> shapes;
  int turns = 1;
  for (int node = 0; node < routing.nodes(); ++node) {
    if (!shapes.insert(traffic.system.layout().shape_index(node)).second) continue;
    const int peer = routing.ranks_of(node == 0 ? 1 : 0).front();
    for (const int rank : routing.ranks_of(node)) {
      const auto ports = [&](int channel) {
        return traffic.system.plan().hop(traffic.choice.algorithm, channel, peer, rank).receive.ports;
      };
      int own = 1;
      while (own < most_nics_a_gpu && ports(own) != ports(0)) ++own;
      turns = std::lcm(turns, own);
    }
  }
  return turns;
}

/// A rank receives on its own NIC, and the way out may depend on that NIC's rail. Senders that cannot
/// reach its plane make it use another, and so get crossings of their own.
void add_crossings(TokenTraffic& traffic, const Mesh& mesh, int turn, int turns) {
  const System& system = traffic.system;
  const auto hop = [&](const Terminal& from, const Terminal& to) {
    return system.plan().hop(traffic.choice.algorithm, turn, from.rank, to.rank);
  };
  std::map<int, std::vector<Terminal>> by_rail;
  for (Terminal sink : mesh.receivers) {
    const Terminal* source = one_outside(mesh.senders, sink.node);
    if (source == nullptr) continue;
    sink.ports = hop(*source, sink).receive.ports;
    by_rail[system.rail_of(system.plan().machine_of(sink.rank), sink.ports.front())].push_back(
        std::move(sink));
  }
  for (auto& entry : by_rail) {
    TokenCrossing crossing{{}, std::move(entry.second), turn, turns};
    std::vector<Terminal> displaced;
    for (const Terminal& sender : mesh.senders) {
      const Terminal* sink = one_outside(crossing.sinks, sender.node);
      if (sink == nullptr) continue;
      Hop way = hop(sender, *sink);
      if (way.receive.ports != sink->ports) {
        displaced.push_back(sender);
        continue;
      }
      crossing.sources.push_back(
          {sender.rank, sender.node, sender.weight, std::move(way.send.ports), way.relay});
    }
    // Sinks may agree on a rail for different senders' sake. Each by itself has a sender that it agrees with.
    const std::ptrdiff_t together = crossing.sources.empty() ? 1 : std::ssize(crossing.sinks);
    for (auto first = crossing.sinks.begin(); !displaced.empty() && first != crossing.sinks.end();
         first += together)
      add_crossings(traffic, {displaced, {first, first + together}}, turn, turns);
    if (crossing.sources.empty()) continue;
    count_tokens(crossing.sources, crossing.sinks, traffic.routing().nodes(), turns);
    count_tokens(crossing.sinks, crossing.sources, traffic.routing().nodes(), turns);
    traffic.crossings.push_back(std::move(crossing));
  }
}

}  // namespace

TokenTraffic::TokenTraffic(System communicator, const Call& call)
    : system(std::move(communicator)),
      choice(system.plan().choose(call)),
      token(call.moe->on_wire(call.collective)) {
  if (routing().nodes() == 1) return;
  const int turns = count_turns(*this);
  for (Mesh& mesh : list_meshes(routing())) {
    if (call.collective == Collective::moe_combine) std::swap(mesh.senders, mesh.receivers);
    for (int turn = 0; turn < turns; ++turn) add_crossings(*this, mesh, turn, turns);
  }
}

std::vector<TokenTraffic> list_token_traffic(const System& system, const Call& call) {
  std::vector<TokenTraffic> all;
  for (std::size_t index = 0; index < system.communicators(); ++index)
    all.emplace_back(system.communicator(index), call);
  return all;
}

}  // namespace collsim::inline reduce

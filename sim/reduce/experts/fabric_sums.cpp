#include "sim/reduce/experts/fabric_sums.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "model/hardware/link_table.hpp"
#include "model/nccl/deepep.hpp"
#include "sim/reduce/reduction.hpp"
#include "sim/timing/fabric_links.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline reduce {
namespace {

/// Of ECMP's flows, so many are routed, or so many for each rank if that is more.
constexpr double most_routed_flows = 100'000;
constexpr double routed_flows_a_rank = 32;
/// With more, the busiest link hardly differs from draw to draw, and ranking the draws would take too long.
constexpr double most_listed_flows = 40'000;

double count_queue_pairs_across(std::span<const TokenTraffic> traffic) {
  double count = 0;
  for (const TokenTraffic& one : traffic) {
    for (const TokenCrossing& crossing : one.crossings) {
      count += static_cast<double>(crossing.sources.size() * crossing.sinks.size()) *
               count_queue_pairs(one.routing()) / crossing.turns;
    }
  }
  return count;
}

/// Calls `visit(flow, from, to)` for every `stride`-th queue pair, with the bytes of all that it stands for.
template <class Visit>
void for_each_queue_pair(const TokenTraffic& traffic, double stride, Visit visit) {
  const System& system = traffic.system;
  const auto gpu_of = [&](int rank) {
    return Place{system.plan().machine_of(rank), system.plan().gpu_of(rank)};
  };
  const int pairs = count_queue_pairs(traffic.routing());
  Hop hop{Transport::net};
  double phase = 0;
  for (const TokenCrossing& crossing : traffic.crossings) {
    std::vector<Place> sink_gpus;
    for (const Terminal& sink : crossing.sinks) sink_gpus.push_back(gpu_of(sink.rank));
    const auto all = static_cast<double>(crossing.sinks.size()) * pairs;
    for (const Terminal& source : crossing.sources) {
      const Place source_gpu = gpu_of(source.rank);
      hop.send.ports = source.ports;
      phase = std::fmod(phase + std::numbers::phi, 1.0);  // so that every sink is sampled as often
      for (int taken = 0; (phase + taken) * stride < all; ++taken) {
        const auto index = static_cast<std::int64_t>((phase + taken) * stride);
        const Terminal& sink = crossing.sinks[index / pairs];
        const int channel = channel_of_queue_pair(source.rank, sink.rank, static_cast<int>(index % pairs));
        if (sink.node == source.node || channel % crossing.turns != crossing.turn) continue;
        hop.receive.ports = sink.ports;
        const double bytes =
            traffic.token.real() * source.weight * sink.weight / pairs * stride * share_of_port_pair(hop);
        for_each_flow(system.group(), channel, source_gpu, sink_gpus[index / pairs], hop, 1,
                      [&](int /*flow*/, Place out, Place in, std::uint64_t hash) {
                        visit(FabricFlow{system.endpoint_of(out.machine, out.device),
                                         system.endpoint_of(in.machine, in.device), hash, bytes},
                              source.rank, sink.rank);
                      });
      }
    }
  }
}

/// Ports whose traffic takes the same paths.
struct PortGroup {
  Endpoint port;                                  // one of them
  std::map<int, std::pair<double, int>> by_node;  // their weight, and one of their ranks
  double weight = 0;
};

/// Where the path follows from the leaves, or from one leaf and the far port, calls `visit(flow, from, to)`
/// once for all the traffic that shares it.
template <class Visit>
void for_each_shared_path(const TokenTraffic& traffic, Visit visit) {
  const System& system = traffic.system;
  const Fabric& fabric = *system.cluster().fabric;
  // Fused NICs pair their ports in order.
  const auto group = [&](const std::vector<Terminal>& terminals, std::size_t pair, bool by_port) {
    std::map<int, PortGroup> groups;
    for (const Terminal& one : terminals) {
      const Endpoint port =
          system.endpoint_of(system.plan().machine_of(one.rank), one.ports[pair % one.ports.size()]);
      const int key = by_port ? fabric.switches().destination_of(port) : fabric.leaf_of(port);
      PortGroup& found = groups.try_emplace(key, PortGroup{port}).first->second;
      found.weight += one.weight;
      found.by_node.try_emplace(one.node, 0, one.rank).first->second.first += one.weight;
    }
    return groups;
  };
  for (const TokenCrossing& crossing : traffic.crossings) {
    const std::size_t pairs =
        std::max(crossing.sources.front().ports.size(), crossing.sinks.front().ports.size());
    const double bytes = traffic.token.real() / crossing.turns / static_cast<double>(pairs);
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const auto sinks = group(crossing.sinks, pair, fabric.routing() == Routing::by_destination);
      for (const auto& source : group(crossing.sources, pair, false)) {
        for (const auto& sink : sinks) {
          const auto& from = source.second.by_node;
          const auto& to = sink.second.by_node;
          double tokens = source.second.weight * sink.second.weight;
          if (from.begin()->first <= to.rbegin()->first && to.begin()->first <= from.rbegin()->first) {
            if (from.size() == 1 && to.size() == 1) continue;
            for (const auto& node : to) {
              if (const auto same = from.find(node.first); same != from.end())
                tokens -= same->second.first * node.second.first;
            }
          }
          const bool crosswise = from.begin()->first == to.rbegin()->first;
          visit(FabricFlow{source.second.port, sink.second.port, 0, std::max(tokens, 0.0) * bytes},
                (crosswise ? *from.rbegin() : *from.begin()).second.second,
                (crosswise ? *to.begin() : *to.rbegin()).second.second);
        }
      }
    }
  }
}

/// A sample of one flow in n has n times the variance of the true loads. So each link is brought that much
/// closer to the mean of those that ECMP chooses among.
void narrow_to_true_variance(std::vector<FabricSums::Sum>& sums, const Fabric& fabric, double stride) {
  std::map<std::pair<SwitchId, SwitchId>, std::vector<FabricSums::Sum*>> alike;
  for (LinkNumber number = 0; number < std::ssize(sums); ++number) {
    if (sums[number].bytes == 0) continue;
    const FabricLink link = fabric.links().link(number);
    alike[{fabric.switches().pool_of(link.from), fabric.switches().pool_of(link.to)}].push_back(
        &sums[number]);
  }
  for (const auto& entry : alike) {
    double mean = 0;
    for (const FabricSums::Sum* sum : entry.second)
      mean += sum->bytes / static_cast<double>(entry.second.size());
    for (FabricSums::Sum* sum : entry.second) {
      const double factor = std::lerp(mean, sum->bytes, 1 / std::sqrt(stride)) / sum->bytes;
      *sum = {sum->bytes * factor, sum->seconds * factor};
    }
  }
}

}  // namespace

FabricSums sum_on_fabric(const System& system, std::span<const TokenTraffic> traffic) {
  const Fabric& fabric = *system.cluster().fabric;
  const double efficiency = system.costs().network(system.plan().network_kind()).efficiency *
                            kept_on_network(system.costs(), traffic.front().choice.algorithm) *
                            collision_efficiency(system) * system.speed_of(Limit::fabric);
  const double ranks = static_cast<double>(traffic.size()) * system.layout().ranks();
  const double stride =
      fabric.routing() == Routing::ecmp
          ? count_queue_pairs_across(traffic) / std::max(most_routed_flows, routed_flows_a_rank * ranks)
          : 1;
  Router router = make_router(system);
  FabricSums sums{.links = std::vector<FabricSums::Sum>(fabric.links().count()), .sampled = stride > 1};
  Time longest_detour;
  for (const TokenTraffic& one : traffic) {
    const auto add = [&](const FabricFlow& flow, int from, int to) {
      const FabricPath& path = router.route(flow.from, flow.to, flow.hash);
      for (const FabricLeg& leg : path.legs) {
        sums.links[leg.link].bytes += flow.bytes * leg.share;
        sums.links[leg.link].seconds += flow.bytes / (leg.rate * efficiency).bytes_per_second();
      }
      if (const Time detour = detour_of(system, path); detour > longest_detour) {
        longest_detour = detour;
        sums.farthest = {&one, from, to};
      }
    };
    if (fabric.routing() == Routing::ecmp) {
      for_each_queue_pair(one, std::max(stride, 1.0), add);
    } else {
      for_each_shared_path(one, add);
    }
  }
  if (sums.sampled) narrow_to_true_variance(sums.links, fabric, stride);
  return sums;
}

std::vector<FabricFlow> list_token_flows(const ReducedCall& call) {
  const ExpertRouting& first = *call.whole.choice.routing;
  const double peers = first.forwards() ? first.nodes() : first.ranks();
  if (static_cast<double>(call.system.communicators()) * first.ranks() * peers * count_queue_pairs(first) >
      most_listed_flows)
    return {};
  const Fabric& fabric = *call.system.cluster().fabric;
  std::vector<FabricFlow> flows;
  for (const TokenTraffic& one : list_token_traffic(call.system, call.whole.call)) {
    for_each_queue_pair(one, 1, [&](const FabricFlow& flow, int /*from*/, int /*to*/) {
      if (fabric.leaf_of(flow.from) != fabric.leaf_of(flow.to)) flows.push_back(flow);
    });
  }
  return flows;
}

}  // namespace collsim::inline reduce

#include "sim/reduce/experts/machine_sums.hpp"

#include <algorithm>
#include <map>

#include "model/nccl/deepep.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline reduce {
namespace {

class Booker {
 public:
  Booker(Hardware& hardware, const TokenTraffic& traffic)
      : hardware_(hardware),
        traffic_(traffic),
        routing_(traffic.routing()),
        costs_(hardware.system().costs()) {}

  /// A rank sends each other of its node the product of what it serves and what that one gets.
  void book_nvlink(bool backwards) {
    const std::vector<int> served = count_sources_served(routing_);
    const auto handed_out = [&](int rank) { return 1.0 * served[rank] * routing_.layer().tokens; };
    for (int node = 0; node < routing_.nodes(); ++node) {
      const std::vector<int>& members = routing_.ranks_of(node);
      if (members.size() == 1) continue;
      const double efficiency = nvlink_efficiency(hardware_.gpu_costs(members[0]), Protocol::simple) *
                                kept_on_nvlink(costs_, traffic_.choice.algorithm);
      const auto send = [&](Place from, Place to, double tokens) {
        hardware_.cross_nvlink(route_, backwards ? to : from, backwards ? from : to, 1, efficiency);
        book(tokens);
      };
      const Place first = hardware_.gpu_of(members[0]);
      if (hardware_.system().cluster().machine_at(first.machine).all<NvSwitch>().empty()) {
        for (const int from : members) {
          for (const int to : members) {
            if (from != to)
              send(hardware_.gpu_of(from), hardware_.gpu_of(to),
                   handed_out(from) * routing_.copies_to_rank(to));
          }
        }
        continue;
      }
      const Place hub = hardware_.nvswitch_of(first);
      double all_handed_out = 0;
      double all_copies = 0;
      for (const int rank : members) {
        all_handed_out += handed_out(rank);
        all_copies += routing_.copies_to_rank(rank);
      }
      for (const int rank : members) {
        const double copies = routing_.copies_to_rank(rank);
        send(hardware_.gpu_of(rank), hub, handed_out(rank) * (all_copies - copies));
        send(hub, hardware_.gpu_of(rank), (all_handed_out - handed_out(rank)) * copies);
      }
    }
  }

  void book_network_ends() {
    // Most ranks have one way out for all rails, which is then found once.
    std::vector<std::vector<Terminal>> exits(routing_.ranks());
    for (const TokenCrossing& crossing : traffic_.crossings) {
      for (const Terminal& sink : crossing.sinks) book_end(sink, /*outward=*/false);
      for (const Terminal& source : crossing.sources) {
        std::vector<Terminal>& known = exits[source.rank];
        const auto same = std::ranges::find_if(known, [&](const Terminal& other) {
          return other.ports == source.ports && other.relay == source.relay;
        });
        if (same == known.end()) {
          known.push_back(source);
        } else {
          same->tokens += source.tokens;
        }
      }
    }
    for (const std::vector<Terminal>& of_rank : exits) {
      for (const Terminal& source : of_rank) book_end(source, /*outward=*/true);
    }
  }

 private:
  /// The tokens of an average write to another node.
  double tokens_a_message() const {
    if (!routing_.forwards()) return 1;
    const ExpertLayer& layer = routing_.layer();
    const double a_round = 1.0 * layer.tokens / count_token_channels(layer) / count_token_rounds(layer);
    return std::max(1.0, a_round * copies_ / routing_.nodes());
  }

  void book_end(const Terminal& end, bool outward) {
    const NetworkCosts& network = costs_.network(hardware_.system().plan().network_kind());
    const Place gpu = hardware_.gpu_of(end.relay.value_or(end.rank));
    if (end.relay) {
      hardware_.cross_nvlink(route_, hardware_.gpu_of(end.rank), gpu, 1,
                             nvlink_efficiency(hardware_.gpu_costs(end.rank), Protocol::simple));
    }
    const double part = 1 / static_cast<double>(end.ports.size());
    for (const DeviceId id : end.ports) {
      const Place port{gpu.machine, id};
      hardware_.cross_host(route_, outward ? gpu : port, outward ? port : gpu, part);
      hardware_.cross_port(route_, port, outward, part,
                           network.efficiency * kept_on_network(costs_, traffic_.choice.algorithm),
                           network.message_gap.scaled(1 / tokens_a_message()));
    }
    book(end.tokens);
  }

  /// Takes so many tokens over the route, and clears it.
  void book(double tokens) {
    for (const Leg& leg : route_)
      leg.link->book(leg.of(traffic_.token).scaled(tokens), traffic_.token.real() * tokens * leg.load);
    route_.clear();
  }

  Hardware& hardware_;
  const TokenTraffic& traffic_;
  const ExpertRouting& routing_;
  const CostProfile& costs_;
  double copies_ = routing_.counted_copies();
  Route route_;
};

}  // namespace

void book_on_machines(Hardware& hardware, const TokenTraffic& traffic, Collective direction) {
  Booker booker(hardware, traffic);
  booker.book_nvlink(direction == Collective::moe_combine);
  booker.book_network_ends();
}

std::vector<int> count_sources_served(const ExpertRouting& routing) {
  std::vector<int> served(routing.ranks(), routing.forwards() ? 0 : 1);
  if (!routing.forwards()) return served;
  std::map<int, std::pair<int, int>> by_index;  // how many ranks have it, and one of them
  for (int rank = 0; rank < routing.ranks(); ++rank)
    ++by_index.try_emplace(routing.index_in_node(rank), 0, rank).first->second.first;
  for (const auto& entry : by_index) {
    const auto [count, rank] = entry.second;
    for (int node = 0; node < routing.nodes(); ++node) served[routing.forwarder(rank, node)] += count;
  }
  return served;
}

}  // namespace collsim::inline reduce

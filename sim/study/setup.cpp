#include "sim/study/setup.hpp"

#include <set>

#include "model/nccl/expert_layer.hpp"
#include "model/nccl/p2p.hpp"

namespace collsim::inline study {
namespace {

int busy_threads_in(const Plan& plan, const Cluster& cluster, const Call& call, const Choice& choice,
                    int threads_per_end) {
  const Layout& layout = plan.layout();
  const auto schedule = make_schedule(layout, call, choice);
  std::vector<int> threads(layout.nodes());
  std::set<int> proxies;
  for (const Connection& connection : schedule->connections()) {
    if (layout.node_of(connection.from) == layout.node_of(connection.to)) continue;
    for (const int rank : {connection.from, connection.to}) {
      threads[cluster.loopback ? 0 : layout.node_of(rank)] +=
          threads_per_end + (proxies.insert(rank).second ? 1 : 0);
    }
  }
  return std::ranges::max(threads);
}

}  // namespace

Way way_of(const Plan& plan, const Call& call, const Choice& choice) {
  const bool crosses = plan.layout().nodes() > 1;
  const SocketPlan sockets = crosses ? plan.sockets().value_or(SocketPlan()) : SocketPlan();
  // A chunk that is larger than the whole call is never filled.
  const Bytes enough = std::max(call.size, 1_B) * buffer_slots;
  return {static_cast<int>(call.collective), call.size.count(), static_cast<int>(call.type),
          static_cast<int>(call.op), call.root, static_cast<int>(call.strategy),
          static_cast<int>(choice.algorithm), static_cast<int>(choice.protocol),
          static_cast<int>(choice.network_protocol), std::ssize(choice.shares), choice.channels, choice.warps,
          std::min(choice.chunk, enough).count(), std::min(choice.network_chunk, enough).count(),
          choice.algorithm == Algorithm::p2p ? plan.layout().p2p_channels : 0, sockets.threads,
          sockets.sockets, std::min(sockets.piece, enough).count(),
          // An alltoallv has other messages than the average one.
          choice.messages ? choice.messages->simple_chunk.count() : 0,
          choice.messages ? choice.messages->usual_parts : 0,
          choice.messages ? choice.messages->most_parts : 0,
          // No setting reaches an expert layer, but two of one size may differ.
          static_cast<std::int64_t>(call.moe ? std::hash<std::string>()(to_string(*call.moe)) : 0)};
}

std::string nccl_name(Collective collective) {
  std::string text(name(collective));
  std::erase(text, '_');
  return text;
}

int busy_threads(const Plan& plan, const Cluster& cluster, const std::vector<Call>& calls,
                 const std::stop_token& stop) {
  const std::optional<SocketPlan>& sockets = plan.sockets();
  if (!sockets) return 0;
  int most = 0;
  for (const Call& call : largest_calls(calls)) {
    most = std::max(most, busy_threads_in(plan, cluster, call, plan.choose(call, stop), sockets->threads));
    if (!is_point_to_point(call.collective)) most = std::max(most, sockets->busy_threads_per_node);
  }
  return most;
}

}  // namespace collsim::inline study

// Defaults and clamps: NCCL's transport/net_socket.cc, and Google's nccl-plugin-gpudirecttcpx 3.1.9.

#include "model/nccl/sockets.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "model/nccl/plan.hpp"

namespace collsim::inline nccl {
namespace {

constexpr const char* threads_variable = "NCCL_SOCKET_NTHREADS";
constexpr const char* sockets_variable = "NCCL_NSOCKS_PERTHREAD";
constexpr const char* piece_variable = "NCCL_DYNAMIC_CHUNK_SIZE";
constexpr const char* flows_variable = "NCCL_FASTRAK_NUM_FLOWS";
constexpr int most_socket_threads = 16;

void limit_sockets(SocketPlan& plan, int most, const Settings& settings, Warnings& warnings) {
  if (plan.threads * plan.sockets_per_thread > most) {
    const int asked = std::exchange(plan.sockets_per_thread, most / plan.threads);
    warnings.add(
        settings.where(settings.sockets_per_thread ? sockets_variable : threads_variable),
        fmt::format(
            "{} threads x {} sockets is past the limit of {} sockets a connection, so each thread gets {}",
            plan.threads, asked, most, plan.sockets_per_thread));
  }
  plan.sockets = plan.threads * plan.sockets_per_thread;
}

SocketPlan plan_socket(const Settings& settings, NicVendor vendor, Warnings& warnings) {
  const int usual_threads = vendor == NicVendor::amazon ? 2 : vendor == NicVendor::google ? 4 : 0;
  SocketPlan plan{settings.socket_threads.value_or(usual_threads),
                  settings.sockets_per_thread.value_or(vendor == NicVendor::amazon ? 8 : 1)};
  if (plan.threads > most_socket_threads) {
    plan.threads = most_socket_threads;
    warnings.add(settings.where(threads_variable),
                 fmt::format("NCCL uses at most {} threads", most_socket_threads));
  }
  if (plan.threads == 0 && settings.sockets_per_thread) {
    warnings.add(settings.where(sockets_variable),
                 "has no effect without socket threads, and there are none; set NCCL_SOCKET_NTHREADS too");
  }
  if (plan.threads > 0 && plan.sockets_per_thread == 0) {
    plan.threads = 0;
    warnings.add(settings.where(sockets_variable),
                 "leaves no data socket, so the socket threads stay unused");
  }
  if (settings.socket_threads && !settings.sockets_per_thread && plan.threads > 0 &&
      plan.sockets_per_thread > 1) {
    warnings.add(settings.where(threads_variable),
                 fmt::format("on Amazon's NICs each thread gets {} sockets unless {} says otherwise",
                             plan.sockets_per_thread, sockets_variable));
  }
  limit_sockets(plan, 64, settings, warnings);
  plan.piece = settings.socket_min_task;
  plan.inline_size = settings.release.version.minor >= 27 ? settings.socket_inline : Bytes();
  plan.has_many_threads_per_channel = plan.threads > std::max(usual_threads, 1);
  return plan;
}

SocketPlan plan_tcpx(const Settings& settings, Warnings& warnings) {
  constexpr int most_sockets = 8;
  const auto within = [&](const std::optional<int>& asked, int most, const char* variable) {
    if (!asked || (*asked >= 1 && *asked <= most)) return asked.value_or(1);
    warnings.add(settings.where(variable), fmt::format("TCPX takes 1 to {}, and falls back to 1", most));
    return 1;
  };
  SocketPlan plan{within(settings.socket_threads, most_socket_threads, threads_variable),
                  within(settings.sockets_per_thread, most_sockets, sockets_variable)};
  if (plan.threads > most_sockets) {
    throw CannotRun(settings.where(threads_variable),
                    fmt::format("with {} threads TCPX has no data socket left; use at most {}", plan.threads,
                                most_sockets));
  }
  limit_sockets(plan, most_sockets, settings, warnings);
  plan.piece = settings.tcpx_piece.value_or(512_KiB);
  return plan;
}

/// Why a transport does not read a variable, or nothing if it does.
std::optional<std::string_view> why_unread(std::string_view variable, NetworkKind kind) {
  if (variable == flows_variable)
    return kind == NetworkKind::tcpxo ? std::nullopt : std::optional("only TCPXO reads it");
  if (kind == NetworkKind::tcpxo) return "TCPXO runs on the NIC, with no sockets or socket threads";
  if (!uses_sockets(kind)) return "this network does not use sockets";
  if (variable == piece_variable)
    return kind == NetworkKind::tcpx ? std::nullopt : std::optional("only TCPX reads it");
  const bool both = variable == threads_variable || variable == sockets_variable;
  return both || kind == NetworkKind::tcp ? std::nullopt : std::optional("TCPX does not read it");
}

void warn_of_unread(const Plan& plan, Warnings& warnings) {
  for (const char* variable :
       {threads_variable, sockets_variable, piece_variable, flows_variable, "NCCL_SOCKET_INLINE",
        "NCCL_SOCKET_MIN_TASKSIZE", "NCCL_SOCKET_SNDBUF", "NCCL_SOCKET_RCVBUF"}) {
    if (!plan.settings().given.contains(variable)) continue;
    const auto reason =
        plan.layout().nodes() == 1 ? "one node uses no network" : why_unread(variable, plan.network_kind());
    if (reason) warnings.add(plan.settings().where(variable), fmt::format("has no effect: {}", *reason));
  }
}

}  // namespace

ConnectionCounts count_connections(const Plan& plan, const Call& call) {
  const Layout& layout = plan.layout();
  const int local = layout.ranks_per_machine();
  ConnectionCounts counts;
  std::map<int, int> by_gpu;
  std::map<DeviceId, int> by_nic;
  std::set<int> proxies;
  const auto count = [&](Algorithm algorithm, int channel, int from, int to) {
    if (from >= local) return;
    const Hop hop = plan.hop(algorithm, channel, from, to);
    if (hop.transport != Transport::net) return;
    const int proxy = hop.relay.value_or(from);
    counts.per_gpu = std::max(counts.per_gpu, ++by_gpu[proxy]);
    counts.per_nic = std::max(counts.per_nic, ++by_nic[hop.send.ports.front()]);
    ++counts.per_machine;
    proxies.insert({proxy, to % local});
  };
  if (call.collective == Collective::transfer) {
    for (int channel = 0; channel < call.transfer.channels.value_or(plan.channels()); ++channel) {
      for (int rank = 0; rank < layout.ranks() / 2; ++rank)
        count(Algorithm::p2p, channel, rank, rank + layout.ranks() / 2);
    }
  } else {
    for (int channel = 0; channel < plan.channels(); ++channel) {
      const std::vector<int> ring = layout.ring(channel);
      for (std::size_t i = 0; i < ring.size(); ++i)
        count(Algorithm::ring, channel, ring[i], ring[(i + 1) % ring.size()]);
    }
  }
  counts.proxies = static_cast<int>(proxies.size());
  return counts;
}

std::optional<SocketPlan> plan_sockets(const Plan& plan, const Cluster& cluster, Warnings& warnings) {
  warn_of_unread(plan, warnings);
  if (plan.layout().nodes() == 1 || !uses_sockets(plan.network_kind())) return std::nullopt;
  SocketPlan sockets = plan.network_kind() == NetworkKind::tcp
                           ? plan_socket(plan.settings(), cluster.network.vendor, warnings)
                           : plan_tcpx(plan.settings(), warnings);
  const ConnectionCounts counts = count_connections(plan, {});
  sockets.busy_threads_per_node =
      (counts.proxies + 2 * counts.per_machine * sockets.threads) * (cluster.loopback ? cluster.machines : 1);
  return sockets;
}

}  // namespace collsim::inline nccl

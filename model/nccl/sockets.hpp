#pragma once

#include <optional>

#include "model/hardware/cluster.hpp"
#include "model/nccl/collective.hpp"
#include "model/nccl/settings.hpp"

namespace collsim::inline nccl {

class Plan;

/// The most network connections that one GPU, one NIC and one machine send on. As many receive.
struct ConnectionCounts {
  int per_gpu = 0;
  int per_nic = 0;
  int per_machine = 0;
  int proxies = 0;  // the machine's ranks that have any, either way
};

/// The connections of a `transfer`, or for any other call those of a ring on every channel.
ConnectionCounts count_connections(const Plan& plan, const Call& call);

/// What NCCL's Socket transport or TCPX gives each end of each connection, after defaults and clamps.
struct SocketPlan {
  int threads = 0;  // with none, the proxy thread moves the data over the control socket
  int sockets_per_thread = 1;
  int sockets = 0;  // for data; the control socket is one more
  /// Socket: the smallest task. TCPX: the size of every piece.
  Bytes piece;
  /// Socket: a payload up to this size travels with its length.
  Bytes inline_size;
  /// The proxies and socket threads that spin on one machine during a ring.
  int busy_threads_per_node = 0;
  /// So many threads on one channel that real runs have been several times slower than with one.
  bool has_many_threads_per_channel = false;
};

/// Empty unless nodes talk over Socket or TCPX. Warns of each socket setting that is changed or has no
/// effect.
std::optional<SocketPlan> plan_sockets(const Plan& plan, const Cluster& cluster, Warnings& warnings);

}  // namespace collsim::inline nccl

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/input/value.hpp"
#include "model/topology/machine.hpp"

namespace collsim {

enum class NetworkKind { infiniband, roce, efa, slingshot, tcp, tcpx, tcpxo };
inline constexpr std::array<std::string_view, 7> network_kind_names{"infiniband", "roce", "efa",  "slingshot",
                                                                    "tcp",        "tcpx", "tcpxo"};

/// Whether the kernel's TCP carries the data, with NCCL's socket threads.
constexpr bool uses_sockets(NetworkKind kind) {
  return kind == NetworkKind::tcp || kind == NetworkKind::tcpx;
}

/// What bounds one TCP flow.
struct TcpPath {
  Bytes mtu = 1500_B;
  /// Linux autotunes buffers up to 4 MiB for sending and 6 MiB for receiving, of which about half holds data.
  Bytes window = 3_MiB;

  std::optional<Rate> flow_cap;
  double loss = 0;

  /// IP and TCP with timestamps take 52 B of a packet, and Ethernet adds 38 B around it.
  Bytes segment() const { return mtu - 52_B; }
  double payload_share() const { return ratio(segment(), mtu + 38_B); }

  bool operator==(const TcpPath&) const = default;
};

/// Who made the NICs, which sets NCCL's default socket threads.
enum class NicVendor { other, amazon, google };
inline constexpr std::array<std::string_view, 3> nic_vendor_names{"other", "amazon", "google"};

/// One non-blocking network that joins every port of every machine.
struct Network {
  NetworkKind kind = NetworkKind::infiniband;
  NicVendor vendor = NicVendor::other;
  bool sharp = false;
  /// The network plugin presents the NICs beside one GPU as one device.
  bool fuse_nearby = false;
  /// Between two hosts' programs. If empty, twice the latency of the costs.
  std::optional<Time> round_trip;
  TcpPath tcp;

  bool operator==(const Network&) const = default;
};

/// So many alike machines on one network.
struct Cluster {
  std::string name;
  std::string description;
  Machine machine;
  int machines = 1;
  /// What the user calls nodes. Above 1 for the trays of an NVLink domain, which hold equal runs of GPU
  /// ranks.
  int nodes_per_machine = 1;
  /// The most nodes that one NVLink domain holds, whether or not the cluster fills it.
  int nodes_per_domain = 1;
  /// Every node is a rank on the same GPU, links and cores, and the network is the loopback interface.
  bool loopback = false;
  bool p2p = true;
  Network network;
  /// Costs that the topology states for itself, laid over the built-in profile.
  Value costs;
  /// Where the topology was named, for errors about it as a whole.
  Location where;

  int nodes() const { return machines * nodes_per_machine; }
  int gpus_per_node() const;
  /// The GPUs of one machine that a job uses, in rank order: the first so many of each node.
  std::vector<DeviceId> job_gpus(int per_node) const;
};

/// Reads a scenario's `topology`: a preset's name, a path, or a map.
Cluster read_cluster(const Value& topology, Warnings& warnings);

}  // namespace collsim

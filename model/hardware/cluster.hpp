#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"
#include "model/hardware/machine.hpp"

namespace collsim::inline hardware {

enum class NetworkKind { infiniband, roce, efa, slingshot, tcp, tcpx, tcpxo };
inline constexpr std::array<std::string_view, 7> network_kind_names{"infiniband", "roce", "efa",  "slingshot",
                                                                    "tcp",        "tcpx", "tcpxo"};

/// Whether the kernel's TCP carries the data, with NCCL's socket threads.
constexpr bool uses_sockets(NetworkKind kind) {
  return kind == NetworkKind::tcp || kind == NetworkKind::tcpx;
}

constexpr bool uses_verbs(NetworkKind kind) {
  return kind == NetworkKind::infiniband || kind == NetworkKind::roce;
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

/// What joins every port of every machine.
struct Network {
  NetworkKind kind = NetworkKind::infiniband;
  NicVendor vendor = NicVendor::other;
  bool sharp = false;
  /// The vendor's network plugin, by its name in topologies/plugins. Empty if there is none.
  std::string plugin;
  /// If empty, the plugin is as old as NCCL.
  std::string plugin_version;
  /// The network plugin presents the NICs beside one GPU as one device.
  bool fuse_nearby = false;
  /// Between two hosts' programs. If empty, twice the latency of the costs.
  std::optional<Time> round_trip;
  TcpPath tcp;

  bool operator==(const Network&) const = default;
};

class Fabric;

/// So many machines on one network, of one type but for the exceptions.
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
  /// Null for one switch that never blocks.
  std::shared_ptr<const Fabric> fabric;
  /// Types 1 and up, each as a cluster of its own. Type 0 is this one's `machine`.
  std::vector<Cluster> other_types;
  /// The type of the machines from each key up to the next. Those before the first are of type 0.
  std::map<int, int> types_from;

  int type_count() const { return 1 + static_cast<int>(other_types.size()); }
  const Cluster& type(int number) const { return number == 0 ? *this : other_types[number - 1]; }
  int type_of(int machine_number) const;
  /// The first machine after this one that is of another type, or the number of machines.
  int end_of_run(int machine_number) const;
  const Machine& machine_at(int machine_number) const { return type(type_of(machine_number)).machine; }
  /// Returns the number of the new type.
  int add_type(Cluster added);
  void set_type(int first_machine, int count, int number);

  int nodes() const { return machines * nodes_per_machine; }
  /// Which of its machine's nodes holds a device.
  int node_in_machine(DeviceId device) const {
    return nodes_per_machine > 1 ? machine.devices[device].host : 0;
  }
  int gpus_per_node() const;
  /// The GPUs of one machine that a job uses, in rank order: the first so many of each node.
  std::vector<DeviceId> job_gpus(int per_node) const;
};

/// Reads a scenario's `topology`: a preset's name, a path, or a map.
Cluster read_cluster(const Value& topology, Warnings& warnings);

}  // namespace collsim::inline hardware

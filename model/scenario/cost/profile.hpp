#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/base/value.hpp"
#include "model/hardware/cluster.hpp"
#include "model/nccl/choice.hpp"

namespace collsim::inline scenario {

// docs/reference.md says what each cost means; topologies/costs/ holds the values and their origin.

struct ProtocolCosts {
  Time hop;
  Time slice;
  Rate warp_rate;
};

struct GpuCosts {
  Time kernel_launch;
  Time launch_per_channel;
  Time kernel_gap;
  Time p2p_batch;
  Time p2p_slice;
  Time empty_slice;
  Time switch_hop;
  std::array<ProtocolCosts, 3> protocols;
  Rate sm_rate;
  Rate p2p_warp_rate;
  Rate staging_warp_rate;
  Rate multicast_warp_rate;
  Rate memory_copy;
  double extra_load = 0;
  double extra_store = 0;
  double third_child = 0;
  double warp_contention = 0;
  double nvlink_efficiency = 1;
  double ll_efficiency = 1;
  double ll128_efficiency = 1;
  double multicast_efficiency = 1;

  const ProtocolCosts& of(Protocol protocol) const { return protocols[static_cast<std::size_t>(protocol)]; }
};

struct PcieCosts {
  Time hop;
  Time host_access;
  Rate channel_read_rate;
  Rate channel_write_rate;
  double efficiency = 1;
  double root_complex_efficiency = 1;
  double ll_efficiency = 1;
  double host_access_efficiency = 1;
  double read_requests = 0;
  double amd_forwarding_gain = 0;
};

struct HostCosts {
  Time launch;
  Time launch_per_message;
  Time launch_per_peer;
  Time launch_per_connection;
  Time graph_node;
  Time graph_callback;
  Time work_fetch;
  Time wait;
  Time p2p_setup;
  Time proxy_flags;
  Time c2c_proxy_flags;
  Rate flag_check_rate;
  double c2c_efficiency = 1;
  double cpu_link_efficiency = 1;
  double memory_efficiency = 1;
  double far_socket_efficiency = 1;
};

struct NetworkCosts {
  Time latency;
  Time switch_hop;
  Time completion;
  Time flush;
  Time request;
  Time message_gap;
  Bytes eager_size;
  Time rendezvous;
  Time rendezvous_request;
  Rate connection_rate;
  double efficiency = 1;
};

/// What the links between switches lose, besides their network's framing.
struct FabricCosts {
  double spray_efficiency = 1;
  double pause_efficiency = 1;
  Time jitter;
};

/// Reduction and multicast in InfiniBand switches.
struct SharpCosts {
  Time latency;
  double efficiency = 1;
};

/// Where DeepEP's kernels differ from NCCL's.
struct DeepEpCosts {
  double nvlink_efficiency = 1;
  double nic_efficiency = 1;
  Time low_latency_kernel;
};

/// What compute and a call's channels take from each other on one GPU.
struct OverlapCosts {
  double sms_per_channel = 0;
  double fixed_tiles = 0;
  double memory_bound = 0;
  double channel_slowdown = 0;
};

/// The CPU's work for the kernel's TCP.
struct SocketCosts {
  Rate send_rate;
  Rate receive_rate;
  Time packet;
  Time task;
  Time wake_up;
  Time time_slice;
  double stall_chance = 0;
  double sibling = 0;
  double far_numa = 0;
  double streaming = 0;
  double unpack = 0;
};

/// Setting a communicator up.
struct StartupCosts {
  Time unique_id;
  Time load_kernels;
  Time allocate;
  Time open_nic;
  Time root_contact;
  Time latency;
  Time local_latency;
  Time message;
  Rate rate;
  Bytes address_record;
  Bytes peer_record;
  Bytes graph_record;
  Time probe_gpu;
  Time probe_nic;
  Time search;
  Time start_proxy;
  Time join_multicast;
  Time connect_local;
  Time connect_network;
};

/// One cost of a profile, by name, for whatever reads, writes or fits them all.
struct CostEntry {
  /// A number without a unit.
  struct Ratio {
    double* value;
    double least;
    double most;
  };
  std::string key;  // "gpu.hopper.ll.hop"
  std::variant<Time*, Rate*, Bytes*, Ratio> value;
  std::string_view sentence;  // for the reference page
};

/// The name under which a GPU's costs go: "hopper".
std::string_view gpu_generation(int compute_capability);

/// The physical costs of every kind of part.
struct CostProfile {
  std::array<GpuCosts, 5> gpus;
  GpuCosts own_kernels;
  GpuCosts own_threads;
  PcieCosts pcie;
  HostCosts host;
  std::array<NetworkCosts, network_kind_names.size()> networks;
  FabricCosts fabric;
  SharpCosts sharp;
  OverlapCosts overlap;
  DeepEpCosts deepep;

  SocketCosts tcp;
  SocketCosts tcpx;
  StartupCosts startup;

  static CostProfile builtin();

  const GpuCosts& gpu(int compute_capability) const;
  const NetworkCosts& network(NetworkKind kind) const { return networks[static_cast<std::size_t>(kind)]; }

  const SocketCosts& socket(NetworkKind kind) const { return kind == NetworkKind::tcpx ? tcpx : tcp; }

  std::vector<CostEntry> entries();
  /// Replaces the costs that a `costs` map names. It has been through `without_retired`.
  void apply(const Value& costs);
  /// The same for a whole profile file, which has been `migrated`.
  void apply_file(const Value& document);
};

}  // namespace collsim::inline scenario

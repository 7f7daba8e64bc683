#pragma once

#include <array>
#include <optional>
#include <vector>

#include "model/base/units.hpp"
#include "model/base/version.hpp"
#include "model/nccl/layout.hpp"

// The rules in which NCCL's releases differ. The values here are those of 2.12, and release.cpp lists what
// each later release changed and each earlier one lacked. Bare numbers are NCCL's own figures in GB/s or
// microseconds, which only steer choices.

namespace collsim::inline nccl {

/// The classes of GPU that NCCL has figures for: compute capability below 80, 80, 90, and from 100.
enum class GpuClass { volta, ampere, hopper, blackwell };

constexpr GpuClass gpu_class(int compute_capability) {
  return compute_capability >= 100  ? GpuClass::blackwell
         : compute_capability >= 90 ? GpuClass::hopper
         : compute_capability >= 80 ? GpuClass::ampere
                                    : GpuClass::volta;
}

template <class T>
struct ByGpu {
  T volta, ampere, hopper, blackwell;

  constexpr const T& operator[](GpuClass gpu) const {
    return *std::array{&volta, &ampere, &hopper, &blackwell}[static_cast<std::size_t>(gpu)];
  }
};

using ByProtocol = std::array<double, 3>;   // LL, LL128, Simple
using ByNodeCount = std::array<double, 3>;  // one node, two, more

/// Links, paths and transports (graph/topo.h, graph/paths.cc).
struct PathRules {
  ByGpu<double> nvlink{22, 22, 22, 22};
  double skylake_link = 9;
  bool knows_newer_xeons = false;
  double amd_link = 5000;
  bool p2p_across_amd_and_power = true;
  bool net_inside_host = false;
  bool multi_host_nvlink = false;
  bool gdr_read_always_needs_nvlink = true;
  bool gdr_over_c2c = false;
  bool has_p2c = false;
  bool pxn_over_c2c = false;
  bool always_flush = true;
  int most_fused_nics = 1;
  bool has_pxn = true;
};

/// The search for rings and trees (graph/search.cc).
struct SearchRules {
  /// The rates that a channel may have, highest first.
  struct Rates {
    std::vector<double> one_node, several_nodes;
  };
  Rates before_hopper{{44, 30, 22, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3},
                      {48, 30, 24, 22, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12}};
  std::optional<Rates> hopper;
  std::optional<Rates> blackwell;
  int total_steps = 1 << 18;
  bool tries_plain_tree = false;
  bool pairs_rings = false;
  int paired_cross_nic = 1;  // the number that the log gives to crossing NICs where it pays
  double cross_nic_margin = 1;
  /// After Ampere, more channels than this are split only from 50 GB/s.
  std::optional<int> most_slow_channels_split;
};

enum class ShareRule { equal, whole_passes, cells };

/// Where a kernel's blocks find the description of their work (enqueue.cc, device/common.h).
enum class WorkSource {
  host_in_turn,  // in host memory, where all but a collective's first also read one and the same abort flag
  host,          // in host memory, which all read at once
  arguments,
};

/// Channel counts, shares and chunks (graph/connect.cc, transport/nvls.cc, enqueue.cc).
struct WorkRules {
  int most_channels = 32;
  bool doubles_fast_channels = false;
  bool doubles_unpacking_channels = false;
  bool raises_channels_to_nvls = false;
  int blackwell_nvls_channels_one_node = 16;
  int blackwell_nvls_channels = 16;
  bool tunes_nvls_to_nics = false;
  ShareRule shares = ShareRule::equal;
  Bytes cell_traffic;
  int ll_traffic_factor = 1;
  Bytes arm_buffer = 1_MiB;
  bool shrinks_tree_simple_chunks = true;
  bool halves_ll128_wire_size = true;
  bool tree_takes_whole_block = false;
  Bytes nvls_tree_chunk = 512_KiB;
  bool small_nvls_tree_chunks_from_4_nodes = false;
  WorkSource source = WorkSource::host_in_turn;
};

/// CUDA graphs, registered buffers and symmetric kernels (register/, sym_kernels.cc).
struct BufferRules {
  bool has_graphs = true;
  bool registers_for_nvls = false;
  bool registers_for_peers = false;
  bool registers_sends_with_nics = false;
  bool registers_rings_with_nics = false;
  bool sends_whole_parts_to_peers = false;
  bool gather_and_scatter_need_graph = false;
  /// An offloaded ring has a channel for each NIC that it takes to fill a GPU's link, and not just one.
  bool offloads_to_each_nic = false;
  bool counts_nvls_heads = false;
  bool has_symmetric_kernels = false;
  /// A symmetric LL kernel gives way where the usual choice is not LL, or a process has several GPUs.
  bool symmetric_ll_yields = false;
};

enum class NetPeerRule { one, two, by_nic_count, by_bandwidth };
enum class P2pLlRule { never, per_used_channel, per_peer_channel };

/// Sends and receives (graph/paths.cc, enqueue.cc).
struct P2pRules {
  P2pStyle style = P2pStyle::until_2_21;
  NetPeerRule net_peer = NetPeerRule::two;
  P2pLlRule ll = P2pLlRule::never;
  Bytes nvlink_chunk = 128_KiB;
  Bytes pcie_chunk = 128_KiB;
  Bytes grace_blackwell_net_chunk = 128_KiB;
  int smallest_net_parts_per_chunk = 8;
  bool narrows_only_on_one_node = false;
  bool sendrecv_declares_peers = false;
  /// If set, a message takes all of a peer's channels, in multiples of so many slots of the buffer.
  std::optional<int> slots_a_part;
  /// All-to-all, gather and scatter are one call of the API, not one for each send and receive.
  bool has_exchange_calls = false;
};

/// The latency of an algorithm's start and of one hop over each kind of link.
struct Latencies {
  ByProtocol base, nvlink, pcie, network;
};

enum class NvlsRule { absent, share_of_raw, slower_side, slower_side_by_collective, efficiency };
enum class RingFallback { except_all_reduce, always, never };

/// The model that picks an algorithm and a protocol (graph/tuning.cc).
struct TuningRules {
  Latencies tree{{4.4, 4.4, 0}, {0.52, 1.25, 28}, {1, 1.9, 28}, {5, 8.5, 28}};
  Latencies ring{{3.6, 10, 8.4}, {0.47, 1.9, 3.4}, {1, 2.5, 5.7}, {2.7, 4, 28}};
  double multi_node_ll_factor = 1.8;
  bool knows_nic_latency = true;
  bool nic_latency_replaces_hop = true;
  bool has_net_overhead = false;
  bool ring_counts_every_node_twice = true;
  bool lone_gpus_hop_like_trees = false;
  bool plateau_per_channel = false;
  ByGpu<double> plateau{1.9, 1.9, 1.9, 1.9};

  ByGpu<double> ll_cap{39, 87.7, 87.7, 87.7};
  ByGpu<ByNodeCount> ring_ll128_cap{{20, 20, 20}, {20, 20, 20}, {20, 20, 20}, {20, 20, 20}};
  ByGpu<ByNodeCount> tree_ll128_cap = ring_ll128_cap;
  /// Replaces those two, in the order of Collective.
  std::optional<std::array<double, 5>> ll128_cap_by_collective;
  ByGpu<ByNodeCount> tree_cap{{26.5, 18.5, 10}, {24, 23.6, 17.8}, {24, 23.6, 17.8}, {24, 23.6, 17.8}};
  ByGpu<std::optional<double>> raw_cap{{}, 235, {}, {}};
  bool ring_ll_gets_half = false;
  double lone_gpu_ll128_share = 0.7;
  double plain_tree_share = 1;
  bool corrects_blackwell_ring = false;

  bool ll128_over_nvb = false;
  bool ll128_on_every_generation = false;
  bool ll128_on_mixed_gpus = false;
  RingFallback ring_fallback = RingFallback::except_all_reduce;
  bool lists_per_collective = false;

  NvlsRule nvls = NvlsRule::absent;
  bool has_nvls_tree = false;
  bool nvls_gathers = false;  // AllGather and ReduceScatter
  int nvls_least_gpus = 3;
  int nvls_least_heads = 1;
  double nvls_latency = 40;
  double nvls_share = 0.75;
  double nvls_gather_share = 0.75;
  double nvls_tree_hop = 19;
  ByNodeCount blackwell_nvls_tree_cap{0, 96, 43.1};
  bool corrects_blackwell_nvls_tree = false;

  /// The latency of a hop inside a node and of the way through the network.
  struct CollNetHops {
    double nvlink, pcie, network;
  };
  CollNetHops collnet_direct{8, 8, 10.7};
  std::optional<CollNetHops> collnet_chain;
  double collnet_direct_per_peer = 0.5;
  bool collnet_gathers = false;  // AllGather and ReduceScatter
  bool nvls_gathers_between_nodes = false;

  std::optional<double> pat_share;
};

/// Setting a communicator up (bootstrap.cc, init.cc).
struct StartupRules {
  /// A root with more ranks than this has each sleep `stagger` longer than the one before.
  int unstaggered_ranks = 128;
  Time stagger = 1000_us;
  bool has_several_roots = false;
  bool gathers_both_ways = false;
  bool probes_own_gpu_only = false;
  bool connects_at_first_use = false;
};

struct Release {
  Version version;
  PathRules paths;
  SearchRules search;
  WorkRules work;
  P2pRules p2p;
  TuningRules tuning;
  StartupRules startup;
  BufferRules buffers;
};

/// The default: the newest release whose source the rules were compared with.
inline constexpr Version newest_version{2, 30, 7};

/// `version` itself if its series is known, or else the nearest one that is.
Version nearest_known(Version version);
Release release_rules(Version version);

}  // namespace collsim::inline nccl

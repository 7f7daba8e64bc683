// What each NCCL release changed, from comparing the sources
// of 2.7.8, 2.8.4, 2.9.9, 2.10.3, 2.11.4, 2.12.12, 2.14.3, 2.16.5, 2.17.1, 2.18.5,
// 2.19.4, 2.20.5, 2.21.5, 2.22.3, 2.23.4, 2.24.3, 2.25.1, 2.26.6, 2.27.7, 2.28.9, 2.29.7 and 2.30.7.
// 2.31 and 2.32 follow their release notes and the development source after 2.30.7.

#include "model/nccl/release.hpp"

#include <algorithm>
#include <functional>

namespace collsim::inline nccl {
namespace {

void add_rate(std::vector<double>& rates, double rate) {
  rates.insert(std::ranges::lower_bound(rates, rate, std::greater()), rate);
}

void set_tree_simple_hops(TuningRules& tuning, double nvlink, double pcie, double network) {
  tuning.tree.nvlink[2] = nvlink;
  tuning.tree.pcie[2] = pcie;
  tuning.tree.network[2] = network;
}

struct Change {
  Version since;
  void (*apply)(Release&);
};

struct Lack {
  Version before;
  void (*apply)(Release&);
};

// clang-format off
constexpr auto prehistory = std::to_array<Lack>({
    {{2, 12}, [](Release& r) {
       r.paths.has_pxn = false;
       r.p2p.net_peer = NetPeerRule::one;
       r.p2p.slots_a_part = 1;
       r.tuning.knows_nic_latency = false;
       r.tuning.ring.network[2] = 9.6;
     }},
    {{2, 10}, [](Release& r) {
       r.paths.nvlink = {21, 21, 21, 21};
       r.search.before_hopper.one_node = r.search.before_hopper.several_nodes =
           {42, 30, 24, 21, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12};
       r.tuning.tree_cap.ampere = {24, 22.5, 16};
       r.tuning.ll128_cap_by_collective = {16.9, 18.3, 15.2, 18.8, 12};
     }},
    {{2, 9}, [](Release& r) { r.buffers.has_graphs = false; }},
    {{2, 8}, [](Release& r) {
       std::erase(r.search.before_hopper.one_node, 30);
       std::erase(r.search.before_hopper.several_nodes, 30);
       r.p2p.slots_a_part = 4;
       r.tuning.tree.network[2] = 50;
     }},
});

constexpr auto history = std::to_array<Change>({
    {{2, 14}, [](Release& r) {
       r.paths.net_inside_host = true;
       r.work.source = WorkSource::host;
       r.p2p.ll = P2pLlRule::per_used_channel;
       r.p2p.nvlink_chunk = r.p2p.pcie_chunk = 512_KiB;
       r.tuning.ring.network[2] = 9.6;
       r.tuning.collnet_chain = r.tuning.collnet_direct;
     }},
    {{2, 16}, [](Release& r) {
       add_rate(r.search.before_hopper.several_nodes, 28);
       r.search.hopper = {{66, 33, 24, 20, 15, 12, 6, 3}, {48, 45, 30, 24, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12}};
       r.search.most_slow_channels_split = 0;
       r.p2p.pcie_chunk = 128_KiB;
     }},
    {{2, 17}, [](Release& r) {
       r.tuning.nvls = NvlsRule::share_of_raw;
       r.tuning.nvls_gathers = true;
       r.tuning.plateau.hopper = r.tuning.plateau.blackwell = 1.5;
       r.tuning.raw_cap.hopper = 370;
       r.tuning.ring_ll128_cap.hopper = r.tuning.ring_ll128_cap.blackwell = {36.7, 36.7, 36.7};
       r.tuning.tree_ll128_cap.hopper = r.tuning.tree_ll128_cap.blackwell = {36.7, 36.7, 29};
       r.tuning.tree_cap.hopper = r.tuning.tree_cap.blackwell = {38.7, 41.4, 33};
     }},
    {{2, 18}, [](Release& r) {
       r.paths.nvlink = {20, 20, 20, 20};
       r.paths.skylake_link = 10;
       r.search.before_hopper = {{40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3},
                                 {48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12}};
       r.search.hopper = {{60, 40, 30, 24, 20, 15, 12, 6, 3},
                          {48, 45, 42, 40, 30, 24, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12}};
       r.search.total_steps = 1 << 19;
       r.search.tries_plain_tree = true;
       r.search.cross_nic_margin = 1.15;
       r.search.most_slow_channels_split = 4;
       r.work.doubles_fast_channels = true;
       r.tuning.tree.base = {6.8, 14, 0};
       r.tuning.ring.base = {6.6, 14, 8.4};
       r.tuning.tree.nvlink[0] = r.tuning.ring.nvlink[0] = 0.6;
       r.tuning.ring.network[2] = 14;
       r.tuning.multi_node_ll_factor = 1;
       r.tuning.nic_latency_replaces_hop = false;
       r.tuning.has_net_overhead = true;
       r.tuning.plateau_per_channel = true;
       r.tuning.plateau = {1.9, 1.4, 1.4, 1.4};
       r.tuning.raw_cap = {};
       r.tuning.tree_cap.hopper[2] = r.tuning.tree_cap.blackwell[2] = 36;
       r.tuning.plain_tree_share = 0.85;
       r.tuning.ll128_over_nvb = true;
       r.tuning.has_nvls_tree = true;
       r.tuning.nvls_gathers = false;
       r.tuning.nvls_latency = 23;
       r.tuning.nvls_share = r.tuning.nvls_gather_share = 5.0 / 6;
     }},
    {{2, 18, 3}, [](Release& r) { set_tree_simple_hops(r.tuning, 4, 6, 14); }},
    {{2, 18, 5}, [](Release& r) { r.tuning.collnet_chain = {4.75, 8, 14}; }},
    {{2, 19}, [](Release& r) {
       r.buffers.registers_for_nvls = true;
       r.paths.amd_link = 16;
       r.paths.gdr_read_always_needs_nvlink = false;
       r.paths.always_flush = false;
       add_rate(r.search.hopper->one_node, 50);
       add_rate(r.search.hopper->several_nodes, 22);
       r.work.arm_buffer = 4_MiB;
       r.work.small_nvls_tree_chunks_from_4_nodes = true;
       r.p2p.narrows_only_on_one_node = true;
       set_tree_simple_hops(r.tuning, 28, 28, 28);
       r.tuning.ring_fallback = RingFallback::always;
       r.tuning.nvls = NvlsRule::slower_side;
       r.tuning.nvls_gathers = true;
       r.tuning.nvls_tree_hop = 14;
       r.tuning.collnet_direct = {3.7, 3.7, 31};
       r.tuning.collnet_chain = {2.8, 2.8, 30};
       r.tuning.collnet_direct_per_peer = 0.4;
     }},
    {{2, 20}, [](Release& r) {
       r.buffers.registers_sends_with_nics = true;
       r.paths.nvlink.hopper = r.paths.nvlink.blackwell = 20.6;
       r.paths.multi_host_nvlink = true;
       r.paths.most_fused_nics = 2;
       r.search.pairs_rings = true;
       r.search.cross_nic_margin = 1;
       r.work.shares = ShareRule::whole_passes;
       r.work.shrinks_tree_simple_chunks = false;
       r.work.halves_ll128_wire_size = false;
       r.p2p.net_peer = NetPeerRule::by_nic_count;
       r.p2p.smallest_net_parts_per_chunk = 2;
       r.p2p.narrows_only_on_one_node = false;
       r.tuning.collnet_gathers = true;
     }},
    {{2, 21}, [](Release& r) {
       add_rate(r.search.hopper->one_node, 11);
       r.work.nvls_tree_chunk = 128_KiB;
       r.tuning.ring_ll_gets_half = true;
       r.tuning.ll_cap.hopper = r.tuning.ll_cap.blackwell = 141;
       r.tuning.nvls_latency = 25;
     }},
    {{2, 22}, [](Release& r) {
       r.startup.probes_own_gpu_only = r.startup.connects_at_first_use = true;
       r.work.source = WorkSource::arguments;
       r.work.doubles_unpacking_channels = true;
       r.work.raises_channels_to_nvls = true;
       r.work.shares = ShareRule::cells;
       r.work.cell_traffic = 512_B;
       r.work.tree_takes_whole_block = true;
       r.p2p.style = P2pStyle::until_2_27;
       r.p2p.ll = P2pLlRule::per_peer_channel;
     }},
    {{2, 23}, [](Release& r) {
       r.buffers.registers_for_peers = true;
       r.startup.unstaggered_ranks = 256;
       r.startup.stagger = Time::from_seconds(1.0 / 7000);
       r.startup.has_several_roots = true;
       r.paths.p2p_across_amd_and_power = false;
       r.search.paired_cross_nic = 2;
       r.work.cell_traffic = 16_KiB;
       r.tuning.tree.base[2] = 8.4;
       set_tree_simple_hops(r.tuning, 4, 4, 14);
       r.tuning.ring_counts_every_node_twice = false;
       r.tuning.lone_gpus_hop_like_trees = true;
       r.tuning.lone_gpu_ll128_share = 0.92;
       r.tuning.nvls_gather_share = 1;
       r.tuning.pat_share = 0.85;
     }},
    {{2, 24}, [](Release& r) {
       r.buffers.registers_rings_with_nics = r.buffers.sends_whole_parts_to_peers = true;
       r.paths.most_fused_nics = 4;
       r.tuning.ring_fallback = RingFallback::never;
       r.tuning.lists_per_collective = true;
       r.tuning.pat_share = 0.75;
     }},
    {{2, 25}, [](Release& r) {
       r.paths.nvlink.blackwell = 40;
       r.search.blackwell = {{90, 80, 70, 60, 50, 40, 30, 24, 20, 19},
                             {48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12}};
       r.work.most_channels = 64;
       r.work.blackwell_nvls_channels_one_node = r.work.blackwell_nvls_channels = 32;
       r.tuning.ll_cap.blackwell = 282;
       r.tuning.ring_ll128_cap.blackwell = {73.4, 73.4, 73.4};
       r.tuning.tree_ll128_cap.blackwell = {73.4, 73.4, 58};
       r.tuning.tree_cap.blackwell = {77.4, 82.8, 72};
     }},
    {{2, 26}, [](Release& r) {
       r.paths.knows_newer_xeons = true;
       r.work.ll_traffic_factor = 4;
     }},
    {{2, 27}, [](Release& r) {
       r.buffers.counts_nvls_heads = r.buffers.has_symmetric_kernels = true;
       r.paths.nvlink.blackwell = 40.1;
       r.paths.gdr_over_c2c = true;
       r.paths.has_p2c = true;
       add_rate(r.search.blackwell->one_node, 18);
       add_rate(r.search.blackwell->several_nodes, 96);
       std::ranges::replace(r.search.blackwell->several_nodes, 45, 45.1);
       r.work.blackwell_nvls_channels_one_node = 24;
       r.tuning.ll128_on_every_generation = true;
       r.tuning.nvls = NvlsRule::slower_side_by_collective;
       r.tuning.nvls_gathers_between_nodes = true;
     }},
    {{2, 28}, [](Release& r) {
       r.startup.gathers_both_ways = true;
       r.paths.pxn_over_c2c = true;
       r.work.raises_channels_to_nvls = false;
       r.p2p.style = P2pStyle::current;
       r.p2p.has_exchange_calls = true;
       r.tuning.ring_ll128_cap.blackwell = {73.4, 34.6, 73.4};
       r.tuning.tree_ll128_cap.blackwell = {55.6, 31.67, 20};
       r.tuning.tree_cap.blackwell = {70, 42.8, 24};
       r.tuning.nvls = NvlsRule::efficiency;
       r.tuning.nvls_least_gpus = 2;
       r.tuning.nvls_least_heads = 2;
     }},
    {{2, 28, 9}, [](Release& r) {
       r.tuning.nvls_tree_hop = 20.9;
       r.tuning.blackwell_nvls_tree_cap[2] = 43.8;
     }},
    {{2, 29}, [](Release& r) {
       r.buffers.symmetric_ll_yields = r.buffers.gather_and_scatter_need_graph = true;
       add_rate(r.search.blackwell->one_node, 45);
       add_rate(r.search.blackwell->several_nodes, 80);
       r.work.cell_traffic = 32_KiB;
       r.p2p.net_peer = NetPeerRule::by_bandwidth;
       r.p2p.ll = P2pLlRule::per_used_channel;
       r.p2p.grace_blackwell_net_chunk = 256_KiB;
       r.tuning.ring_ll128_cap.blackwell = {34.5, 34.6, 34.5};
       r.tuning.corrects_blackwell_nvls_tree = true;
     }},
    {{2, 29, 3}, [](Release& r) { r.tuning.ring_ll128_cap.blackwell = {40, 40, 40}; }},
    {{2, 30}, [](Release& r) {
       r.buffers.symmetric_ll_yields = false;
       r.buffers.offloads_to_each_nic = true;
       r.paths.most_fused_nics = 8;
       add_rate(r.search.blackwell->several_nodes, 86);
       r.work.tunes_nvls_to_nics = true;
       r.p2p.sendrecv_declares_peers = true;
       r.tuning.ll128_on_mixed_gpus = true;
       r.tuning.blackwell_nvls_tree_cap[2] = 80;
     }},
    {{2, 31}, [](Release&) {}},
    {{2, 32}, [](Release& r) { r.tuning.corrects_blackwell_ring = true; }},
});
// clang-format on

}  // namespace

Version nearest_known(Version version) {
  constexpr Version oldest{2, 7, 8};
  constexpr Version latest{2, 32, 7};
  if (version < Version{oldest.major, oldest.minor}) return oldest;
  if (version > Version{latest.major, latest.minor, last_patch}) return latest;
  const bool listed =
      std::ranges::any_of(history, [&](const Change& c) { return c.since.minor == version.minor; });
  return listed || version.minor <= prehistory.front().before.minor
             ? version
             : Version{version.major, version.minor + 1, last_patch};
}

Release release_rules(Version version) {
  Release release{.version = version};
  for (const Lack& lack : prehistory) {
    if (version < lack.before) lack.apply(release);
  }
  for (const Change& change : history) {
    if (change.since <= version) change.apply(release);
  }
  return release;
}

}  // namespace collsim::inline nccl

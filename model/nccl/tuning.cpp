// NCCL's tuning model (graph/tuning.cc): a latency plus size over bandwidth. Bare numbers are its own
// figures, in microseconds and GB/s.

#include "model/nccl/tuning.hpp"

#include <algorithm>
#include <cmath>

#include "model/nccl/bits.hpp"

namespace collsim::inline nccl {
namespace {

/// What share of its bandwidth a tree reaches at 64 B, 128 B, ... 256 MiB, for each protocol.
constexpr std::array<std::array<double, 23>, 3> tree_correction{{
    {1, 1, 1, 1, .9, .8, .7, .7, .7, .7, .6, .5, .4, .4, .5, .6, .7, .8, .9, 1, 1, 1, 1},
    {1, 1, 1, 1, 1, .9, .8, .8, .8, .7, .6, .6, .6, .6, .6, .6, .8, .9, .9, .9, .9, 1, 1},
    {.9, .9, .9, .9, .9, .9, .9, .8, .7, .6, .6, .5, .5, .5, .5, .6, .7, .8, .7, .7, .8, .9, .9},
}};

class Model {
 public:
  Model(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol)
      : comm_(comm),
        rules_(comm.settings.release.tuning),
        call_(call),
        algorithm_(algorithm),
        protocol_(protocol),
        column_(static_cast<std::size_t>(protocol)),
        graph_(comm.agreed.of(algorithm)) {}

  double latency() const {
    const int levels = floor_log2(comm_.nodes);
    switch (algorithm_) {
      case Algorithm::ring:
        return has_root(call_.collective) ? pipeline_latency() : ring_latency() * plateau() * second_slices();
      case Algorithm::tree: {
        const int chain = comm_.ranks / comm_.nodes - 1;
        return rules_.tree.base[column_] +
               2 * (chain * local_hop(rules_.tree) + levels * network_hop(rules_.tree.network[column_]));
      }
      case Algorithm::nvls_tree:
        return rules_.nvls_latency + 2 * (rules_.nvls == NvlsRule::share_of_raw ? comm_.nodes - 1 : levels) *
                                         network_hop(rules_.nvls_tree_hop);
      case Algorithm::pat: return 8 + levels * network_hop(14) / 3.5 + 2.8 * comm_.ranks;
      case Algorithm::collnet_direct:
      case Algorithm::collnet_chain: return collnet_latency();
      default: return rules_.nvls_latency + (comm_.nodes > 1 ? network_hop(18) : 0);
    }
  }

  double bandwidth() const {
    switch (algorithm_) {
      case Algorithm::ring: return ring_bus_bandwidth() * comm_.ranks / steps();
      case Algorithm::tree: return tree_bus_bandwidth() / 2 * correction(23);
      case Algorithm::pat: return rules_.pat_share.value() * raw_bandwidth();
      case Algorithm::collnet_direct:
      case Algorithm::collnet_chain: return collnet_bandwidth();
      default: return nvls_bandwidth();
    }
  }

  double time_of(const Course& course) const {
    return rules_.ring.base[column_] + course.local_hops * local_hop(rules_.ring) +
           course.network_hops * network_hop(rules_.ring.network[column_]) +
           course.load * call_.size.real() / (1e3 * ring_bus_bandwidth());
  }

 private:
  bool all_reduce() const { return call_.collective == Collective::all_reduce; }
  bool simple() const { return protocol_ == Protocol::simple; }
  bool x86() const { return comm_.cpu != CpuVendor::arm && comm_.cpu != CpuVendor::power; }
  int steps() const {
    return all_reduce() ? 2 * (comm_.ranks - 1) : comm_.ranks - (has_blocks(call_.collective) ? 1 : 0);
  }
  double for_node_count(const ByNodeCount& figures) const { return figures[std::min(comm_.nodes, 3) - 1]; }

  double stated_hop(const Latencies& of) const {
    if (graph_.type_intra == PathType::nvl) return of.nvlink[column_];
    return (comm_.cpu == CpuVendor::power && simple() ? rules_.ring : of).pcie[column_];
  }

  double local_hop(const Latencies& of) const {
    return stated_hop(of) * (comm_.nodes > 1 && protocol_ == Protocol::ll ? rules_.multi_node_ll_factor : 1);
  }

  double network_hop(double stated) const {
    const double nic = comm_.nic_latency.us();
    if (rules_.nic_latency_replaces_hop) return nic > 0 ? nic : stated;
    if (rules_.lone_gpus_hop_like_trees && comm_.ranks == comm_.nodes) stated = rules_.tree.network[column_];
    return stated + (simple() ? 2 : 1) * nic;
  }

  double ring_latency() const {
    double local = local_hop(rules_.ring);
    int crossings = 0;
    if (comm_.nodes > 1) {
      crossings =
          all_reduce() ? 2 * (comm_.nodes - (rules_.ring_counts_every_node_twice ? 0 : 1)) : comm_.nodes - 1;
      const double overhead =
          comm_.settings.net_overhead.value_or(comm_.cpu == CpuVendor::amd ? 2_us : 1_us).us();
      if (rules_.has_net_overhead) local = std::max(local, overhead * (simple() ? 3 : 1));
    }
    return rules_.ring.base[column_] + (steps() - crossings) * local +
           crossings * network_hop(rules_.ring.network[column_]);
  }

  double pipeline_latency() const {
    const Latencies& of = simple() && !graph_.same_channels ? rules_.tree : rules_.ring;
    const double hop = comm_.nodes > 1 ? of.network[column_] : stated_hop(of);
    return rules_.ring.base[column_] + (graph_.same_channels ? 1 : comm_.ranks) * hop;
  }

  double plateau() const {
    const Bytes from = (rules_.plateau_per_channel ? 64_B * comm_.channels : 4_KiB) * comm_.ranks;
    return all_reduce() && simple() && comm_.nodes > 1 && call_.size >= from ? rules_.plateau[comm_.gpu()]
                                                                             : 1;
  }

  bool corrects_ring() const {
    return rules_.corrects_blackwell_ring && algorithm_ == Algorithm::ring &&
           comm_.gpu() == GpuClass::blackwell;
  }

  /// Inside an NVLink domain, what a chunk's second slice adds to the latency once it carries data.
  double second_slices() const {
    const Bytes chunk = call_.size / (std::int64_t{comm_.ranks} * comm_.channels);
    if (!corrects_ring() || !simple() || comm_.nodes > 1 || graph_.type_intra != PathType::nvl ||
        chunk < 64_B)
      return 1;
    const double share = 0.4 - 0.1 * std::clamp(ratio(chunk, 256_KiB) - 1, 0.0, 1.0);
    return 1 + share * (1 - std::pow(0.25, steps() - 1));
  }

  double collnet_latency() const {
    const bool chain = algorithm_ == Algorithm::collnet_chain;
    const TuningRules::CollNetHops hops = chain ? rules_.collnet_chain.value() : rules_.collnet_direct;
    const double hop = graph_.type_intra == PathType::nvl ? hops.nvlink : hops.pcie;
    const double peers = comm_.ranks_per_node() - 1;
    const double one_way =
        chain ? peers * hop : std::min(1.0, peers) * hop + peers * rules_.collnet_direct_per_peer;
    return 2 * one_way + network_hop(hops.network);
  }

  double collnet_bandwidth() const {
    const double per_node = comm_.ranks_per_node();
    if (!all_reduce()) return per_node * std::min(graph_.bw_intra, graph_.bw_inter * 0.9).gigabytes();
    if (algorithm_ == Algorithm::collnet_chain) return raw_bandwidth() / 2;
    return raw_bandwidth() / (per_node / graph_.channels + 1) *
           (comm_.lowest_compute_capability >= 90 ? 0.85 : 1);
  }

  double raw_bandwidth() const {
    const bool inside = comm_.nodes <= (corrects_ring() ? 1 : 2) || is_collnet(algorithm_);
    const double raw = graph_.channels * (inside ? graph_.bw_intra : graph_.bw_inter).gigabytes();
    return std::min(raw, rules_.raw_cap[comm_.gpu()].value_or(raw));
  }

  /// Between nodes the CPU reads every LL flag, so there the cap depends on the CPU.
  double ll_cap() const {
    const double one_node = rules_.ll_cap[comm_.gpu()];
    return for_node_count(comm_.cpu == CpuVendor::amd ? ByNodeCount{one_node, 22.5, 19}
                                                      : ByNodeCount{one_node, 39, 20.4});
  }

  double ll128_cap(const ByGpu<ByNodeCount>& usual) const {
    const auto& old = rules_.ll128_cap_by_collective;
    // A what-if all-to-all counts as an all-reduce.
    const Collective collective =
        is_point_to_point(call_.collective) ? Collective::all_reduce : call_.collective;
    return graph_.channels *
           (old ? (*old)[static_cast<std::size_t>(collective)] : for_node_count(usual[comm_.gpu()]));
  }

  double ring_bus_bandwidth() const {
    const double raw = raw_bandwidth();
    if (simple()) return raw;
    if (protocol_ == Protocol::ll128) {
      const bool pair = corrects_ring() && all_reduce() && comm_.ranks == 2 && comm_.nodes == 1;
      return std::min(raw * (comm_.ranks_per_node() < 2 ? rules_.lone_gpu_ll128_share : 0.92),
                      ll128_cap(rules_.ring_ll128_cap)) *
             (pair ? 0.6 : 1);
    }
    const bool third = comm_.nodes == 1 && !all_reduce() && call_.collective != Collective::reduce;
    return std::min(ll_cap(), raw / (rules_.ring_ll_gets_half ? 2 : third ? 3 : 4));
  }

  double tree_bus_bandwidth() const {
    double rate =
        std::min(0.92 * raw_bandwidth(), graph_.channels * for_node_count(rules_.tree_cap[comm_.gpu()]));
    if (protocol_ == Protocol::ll) rate = std::min(rate / 3.8, ll_cap());
    if (protocol_ == Protocol::ll128) {
      rate = std::min(rate * (comm_.nodes == 1 ? 7.0 / 9 : 120.0 / 128), ll128_cap(rules_.tree_ll128_cap));
    }
    return rate * (graph_.pattern == Pattern::plain_tree ? rules_.plain_tree_share : 1);
  }

  /// The table's last entry holds up to 64 B times two to the power of `doublings`.
  double correction(int doublings) const {
    const int index = floor_log2(call_.size / 64_B);
    return index < doublings ? tree_correction[column_][std::min(index, 22)] : 1;
  }

  double nvls_bandwidth() const {
    const bool tree = algorithm_ == Algorithm::nvls_tree;
    const double heads = graph_.channels;
    const double intra = graph_.bw_intra.gigabytes();
    const double inter = graph_.bw_inter.gigabytes();
    const double others = 1 - 1 / comm_.ranks_per_node();
    const double share = all_reduce() ? rules_.nvls_share : rules_.nvls_gather_share;
    if (rules_.nvls == NvlsRule::share_of_raw) {
      return raw_bandwidth() * (tree ? 0.7 * comm_.nodes / (2 * (comm_.nodes - 1)) : share);
    }
    if (rules_.nvls == NvlsRule::slower_side_by_collective && !all_reduce()) {
      return heads * std::min(intra * others, 0.9 * inter);
    }
    if (rules_.nvls != NvlsRule::efficiency)
      return heads * std::min(intra, tree && comm_.nodes > 2 ? inter / 2 : inter) * share;

    const bool blackwell = comm_.gpu() == GpuClass::blackwell;
    const double through_switch =
        intra * (blackwell ? 0.74 : 0.85) * (heads - 1) / heads * (all_reduce() ? 2 : others);
    double per_head = std::min(through_switch, tree && comm_.nodes == 2 ? 2 * inter : inter);
    if (tree) {
      per_head = std::min(
          per_head, for_node_count(blackwell ? rules_.blackwell_nvls_tree_cap : ByNodeCount{0, 57.7, 45.5}));
      if (blackwell && x86() && rules_.corrects_blackwell_nvls_tree) per_head *= correction(24);
    }
    return heads * per_head * (all_reduce() ? static_cast<double>(comm_.ranks) / steps() : 1);
  }

  const Communicator& comm_;
  const TuningRules& rules_;
  const Call& call_;
  Algorithm algorithm_;
  Protocol protocol_;
  std::size_t column_;
  const SearchResult& graph_;
};

Time from_estimate(double us) { return Time::from_us(std::min(us, Time::never().us() / 2)); }

}  // namespace

Rate estimated_rate(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol) {
  return Rate::from_gigabytes(Model(comm, call, algorithm, protocol).bandwidth());
}

Time estimate(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol) {
  const Model model(comm, call, algorithm, protocol);
  // A long ring rounds 8-bit floats too often, so NCCL takes it only as a last resort.
  const bool lossy = algorithm == Algorithm::ring && reduces(call.collective) && comm.ranks > 8 &&
                     (call.type == DataType::f8e4m3 || call.type == DataType::f8e5m2);
  const double us = (model.latency() + call.size.real() / (1e3 * model.bandwidth())) * (lossy ? 1024 : 1);
  return from_estimate(us);
}

Time estimate(const Communicator& comm, const Course& course, Bytes size, Protocol protocol) {
  const Call call{Collective::all_reduce, size};
  return from_estimate(Model(comm, call, Algorithm::ring, protocol).time_of(course));
}

}  // namespace collsim::inline nccl

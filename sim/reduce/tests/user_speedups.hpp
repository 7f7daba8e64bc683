#pragma once

#include <fmt/core.h>

#include <random>
#include <regex>

#include "model/base/unit_text.hpp"
#include "sim/experiment/tests/case.hpp"

// Parts made faster as a user would do it, by a scenario's keys alone, to judge sim/bottleneck from outside.

namespace collsim {

/// A preset, a network, a call and perhaps a fault.
inline std::string random_job(unsigned seed, int most_nodes, int most_bits) {
  std::mt19937 random(seed);
  const auto one_of = [&](std::initializer_list<const char*> words) {
    return std::string(words.begin()[random() % words.size()]);
  };
  const std::string preset =
      one_of({"hgx-h100", "hgx-a100", "hgx-b200", "hgx-h800", "dgx1-v100", "aws-p4d", "aws-p5", "gh200-4",
              "hgx-a100-4", "gcp-a3-high", "gcp-a3-mega", "pcie", "gb200-nvl72"});
  const auto nodes = 1 + random() % most_nodes;
  std::string topology = fmt::format("preset: {}, nodes: {}", preset, nodes);
  if (preset.starts_with("hgx")) {
    topology += one_of({"", "", ", network: {gdr: false}", ", network: {nics_per_node: 2}",
                        ", network: {kind: roce, speed: 100Gb/s}", ", network: {kind: tcp, speed: 100Gb/s}",
                        ", network: {kind: tcp, vendor: google, speed: 100Gb/s, flow_cap: 5Gb/s}",
                        ", network: {kind: tcp, vendor: google, speed: 25Gb/s, window: 256KiB, rtt: 400us}",
                        ", fabric: {nodes_per_leaf: 2, oversubscription: 2}"});
  }
  const std::string collective =
      one_of({"all_reduce", "all_reduce", "all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce",
              "alltoall", "sendrecv", "gather"});
  const std::int64_t size = std::int64_t{1} << (most_bits - std::min(random() % 20, random() % 20));
  const std::string fault = nodes == 1
                                ? ""
                                : one_of({"", "", "", "", "", "{node: 1, cable: net0, speed: 30%}",
                                          "{node: 1, pcie: gpu0, speed: 25%}", "{rank: 1, late: 1ms}"});
  return fmt::format("{{topology: {{{}}}, collective: {}, sizes: {}, faults: [{}]}}", topology, collective,
                     size, fault);
}

class UserSpeedups {
 public:
  UserSpeedups(const std::string& yaml, const Case& job, const CallResult& result)
      : yaml_(yaml), job_(job), result_(result) {}

  /// The time before over the time with these parts twice as fast, where a window is TCP's if `tcp_window`.
  /// None if no key says so, or if NCCL then plans otherwise.
  std::optional<double> gain(const std::vector<Limit>& kinds, bool tcp_window) {
    // NCCL often plans otherwise for NICs that are twice as fast, and seldom for 25% more.
    nic_factor_ = 2;
    const std::optional<double> doubled = try_edits(kinds, tcp_window);
    if (doubled || std::ranges::count(kinds, Limit::nic) == 0) return doubled;
    nic_factor_ = 1.25;
    return try_edits(kinds, tcp_window);
  }

  bool can_double(Limit kind) {
    nic_factor_ = 2;
    return kind != Limit::nic || try_edits({kind}, false).has_value();
  }

  /// The most that a kind gains by itself, and which.
  std::pair<double, Limit> best_gain() {
    const Timing& timing = result_.timing.value();
    std::pair best(1.0, Limit::latency);
    for (std::size_t i = 0; i < limit_names.size(); ++i) {
      const auto kind = static_cast<Limit>(i);
      // Larger buffers change the chunks, and with them the choice, so only TCP's window competes.
      if (timing.busiest[kind] || kind <= Limit::channel)
        best = std::max(best, {gain({kind}, /*tcp_window=*/true).value_or(1), kind});
    }
    return best;
  }

 private:
  std::optional<double> try_edits(const std::vector<Limit>& kinds, bool tcp_window) {
    document_ = Case::merged({yaml_});
    for (const Limit kind : kinds) speed_up(kind, tcp_window);
    const Choice& before = result_.choice;
    try {
      Warnings warnings;
      const Experiment faster(document_, warnings);
      if (!is_planned_alike(faster.plan(), job_.system.plan())) return std::nullopt;
      const bool larger_slots = !tcp_window && std::ranges::count(kinds, Limit::window) > 0;
      const Choice choice = !larger_slots ? before
                            : before.algorithm == Algorithm::p2p
                                ? faster.plan().choose(result_.call)
                                : faster.plan().choose(result_.call, before.algorithm, before.protocol);
      return ratio(result_.time(), run_call(faster.system(), result_.call, choice, {}).time());
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  static bool is_planned_alike(const Plan& a, const Plan& b) {
    const auto same = [](const NodeLayout& x, const NodeLayout& y) {
      return x.rings == y.rings && x.chains == y.chains && x.heads == y.heads;
    };
    return a.channels() == b.channels() && a.layout().p2p_channels == b.layout().p2p_channels &&
           a.layout().p2p_channels_per_peer == b.layout().p2p_channels_per_peer &&
           a.layout().tree_pattern == b.layout().tree_pattern &&
           std::ranges::equal(a.layout().machine_nodes, b.layout().machine_nodes, same);
  }

  void set(const std::string& key, const std::string& value) {
    set_scenario_key(document_, key, parse_flag_value(value, "", key));
  }
  void double_rate(const std::string& key, Rate rate) {
    set(key, fmt::format("{}GB/s", 2 * rate.gigabytes()));
  }

  /// Those whose last word is one of `words`.
  void halve_costs(const std::string& words) {
    const std::regex pattern("(gpu|pcie|host|network|sharp)\\.(.*\\.)?(" + words + ")");
    CostProfile costs = job_.scenario.costs;
    for (const CostEntry& cost : costs.entries()) {
      if (!std::regex_match(cost.key, pattern)) continue;
      if (const auto* time = std::get_if<Time*>(&cost.value)) {
        set("costs." + cost.key, fmt::format("{:f}us", (*time)->us() / 2));
      } else if (const Rate rate = *std::get<Rate*>(cost.value); rate > Rate()) {
        double_rate("costs." + cost.key, rate);
      }
    }
  }

  /// The fastest of its kind. An empty one if the machine has none.
  Link link_of(LinkKind kind) const {
    Link fastest{kind};
    for (const Link& link : job_.scenario.cluster.machine.links) {
      if (link.kind == kind && link.rate > fastest.rate) fastest = link;
    }
    return fastest;
  }

  void speed_up(Limit kind, bool tcp_window) {
    const Cluster& cluster = job_.scenario.cluster;
    const Cpu& cpu = cluster.machine.devices[cluster.machine.all<Cpu>().front()].as<Cpu>();
    const std::optional<SocketPlan>& sockets = job_.system.plan().sockets();
    const std::string copying = "|send_rate|receive_rate|packet|task";
    switch (kind) {
      case Limit::launch:
        if (!job_.scenario.job.late_starts.empty()) set("faults", "[{rank: 1, late: 0.5ms}]");
        return halve_costs("launch.*|kernel_.*|p2p_batch|wait");
      case Limit::latency:
        if (const std::optional<Time>& rtt = cluster.network.round_trip)
          set("topology.network.rtt", fmt::format("{}us", rtt->us() / 2));
        return halve_costs(
            ".*hop|(p2p_|empty_)?slice|latency|completion|flush|rendezvous|host_access|p2p_setup|"
            ".*proxy_flags");
      case Limit::channel: return halve_costs("sm_rate|.*warp_rate|channel_.*_rate");
      case Limit::nvlink:
        return double_rate("topology.nvlink.rate",
                           link_of(LinkKind::nvlink).rate / link_of(LinkKind::nvlink).lanes);
      case Limit::pcie:
        // A CPU that is not stated follows the generation.
        set("topology.cpu.memory", to_string(cpu.memory));
        set("topology.network.pcie", fmt::format("gen{}", link_of(LinkKind::pcie).generation + 1));
        return set("topology.pcie_gen", std::to_string(link_of(LinkKind::pcie).generation + 1));
      case Limit::cpu_link:
        if (const Link c2c = link_of(LinkKind::c2c); c2c.rate > Rate())
          double_rate("topology.gpu.c2c", c2c.rate);
        return double_rate("topology.cpu.link", link_of(LinkKind::cpu_link).rate);
      case Limit::host_memory: return double_rate("topology.cpu.memory", cpu.memory);
      case Limit::nic:
        // A fat tree would follow the NICs' speed.
        if (cluster.fabric) {
          set("topology.fabric.speed", to_bit_string(link_of(LinkKind::port).rate));
          set("topology.fabric.oversubscription", fmt::format("{}", 2 * nic_factor_));
        }
        return set("topology.network.speed", to_bit_string(link_of(LinkKind::port).rate * nic_factor_));
      case Limit::fabric: return set("topology.fabric.oversubscription", "1");
      case Limit::window:
        if (tcp_window) return set("topology.network.window", to_string(cluster.network.tcp.window * 2));
        return enlarge_slots();
      case Limit::tcp_flow:
        if (cluster.network.tcp.flow_cap)
          double_rate("topology.network.flow_cap", *cluster.network.tcp.flow_cap);
        return halve_costs("tcpxo.connection_rate");
      case Limit::socket_thread:
        if (sockets && sockets->threads > 0) halve_costs("wake_up" + copying);
        return;
      case Limit::proxy_thread:
        return halve_costs(".*request|flag_check_rate" + (sockets && sockets->threads == 0 ? copying : ""));
      case Limit::cpu_cores: return set("topology.cpu.cores", std::to_string(2 * cpu.cores));
    }
  }

  void enlarge_slots() {
    const Settings& settings = job_.system.plan().settings();
    const auto twice = [&](const std::string& variable, Bytes size) {
      set("nccl.env.NCCL_" + variable, std::to_string(2 * size.count()));
    };
    twice("BUFFSIZE", settings.buffer.value_or(4_MiB));
    twice("LL_BUFFSIZE", settings.ll_buffer);
    twice("LL128_BUFFSIZE", settings.ll128_buffer);
    twice("P2P_NET_CHUNKSIZE", settings.p2p_net_chunk.value_or(128_KiB));
  }

  const std::string& yaml_;
  const Case& job_;
  const CallResult& result_;
  Value document_;
  double nic_factor_ = 2;
};

}  // namespace collsim

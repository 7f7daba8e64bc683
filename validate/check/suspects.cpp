#include "validate/check/suspects.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/tree.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::check {
namespace {

using enum Suspect;

struct Wording {
  std::string_view name;
  std::string_view next_step;
};

constexpr auto wordings = std::to_array<Wording>({
    {"GPUDirect off",
     "run with NCCL_DEBUG=INFO and `grep 'via NET'`: each line should end in GDRDMA. If not, look for the "
     "module with `lsmod | grep peermem`, and at NCCL_NET_GDR_LEVEL"},
    {"TCP in place of RDMA",
     "run with NCCL_DEBUG=INFO and `grep 'Using network'`: Socket is TCP. Then see that `ibv_devinfo` (on "
     "EFA, `fi_info -p efa`) works inside the job's container, and look at NCCL_IB_DISABLE and NCCL_NET"},
    {"NICs unused",
     "run with NCCL_DEBUG=INFO and `grep 'NET/.* Using'`: every node should list all its NICs. Compare "
     "with `ibstat`, and look at NCCL_IB_HCA and NCCL_SOCKET_IFNAME"},
    {"one slow link",
     "halve the list of nodes, or of GPUs, until one stands out. There run `ibstat`, `nvidia-smi nvlink "
     "-s` and `sudo lspci -vv | grep -E 'LnkSta:|ACSCtl'`; SrcValid+ means that ACS sends traffic through "
     "the CPU"},
    {"peer-to-peer off",
     "`nvidia-smi topo -p2p r` should print OK for each pair, and NCCL_DEBUG=INFO should show `via P2P`, "
     "not `via SHM`. Look at NCCL_P2P_DISABLE and NCCL_P2P_LEVEL"},
    {"NVLS off",
     "run with NCCL_DEBUG=INFO and `grep -i nvls`: it should count some nvls channels. Look at "
     "NCCL_NVLS_ENABLE, NCCL_ALGO and `systemctl status nvidia-fabricmanager`"},
    {"too few channels",
     "run with NCCL_DEBUG=INFO and `grep 'coll channels'`, and compare with `sim run --plan-only`. Look "
     "for NCCL_MAX_NCHANNELS and NCCL_MAX_CTAS in `env` and /etc/nccl.conf"},
    {"oversubscription",
     "run on two nodes of one leaf switch, then on two of different leaves; `ibnetdiscover` or `scontrol "
     "show topology` tells which. If only the second is slow, try NCCL_IB_QPS_PER_CONNECTION=4 against "
     "collisions"},
    {"untuned sockets",
     "compare `iperf3 -P 1` with `iperf3 -P 8` between two nodes, read `sysctl net.ipv4.tcp_rmem`, and run "
     "`sim tune` for NCCL_SOCKET_NTHREADS and NCCL_NSOCKS_PERTHREAD"},
    {"NVLinks lost",
     "`nvidia-smi nvlink -s` should show every link of that GPU as active. Look for Xid errors in `dmesg`, "
     "and at `systemctl status nvidia-fabricmanager`"},
});

class LadderMaker {
 public:
  explicit LadderMaker(const System& system)
      : system_(system),
        plan_(system.plan()),
        machine_(system.cluster().machine_at(plan_.machine_of(0))),
        ports_(ports_of(system)) {}

  std::vector<Ladder> make() && {
    if (plan_.layout().machines > 1) {
      add_transports();
      add_unused_nics();
      add_thin_fabrics();
      if (plan_.sockets()) add_sockets();
    }
    add_slow_links();
    add_settings();
    return std::move(ladders_);
  }

 private:
  std::vector<Rung>& start(Suspect suspect) { return ladders_.emplace_back(Ladder{suspect}).rungs; }

  int node_of(int rank) const {
    const Cluster& cluster = system_.cluster();
    return plan_.machine_of(rank) * cluster.nodes_per_machine + cluster.node_in_machine(plan_.gpu_of(rank));
  }

  void add_transports() {
    if (plan_.network_kind() == NetworkKind::tcp) return;
    if (ports_.gdr) {
      start(gdr_off).push_back({"on every node", {{"topology.network.gdr", "false"}}});
      const int last = node_of(plan_.layout().ranks() - 1);
      start(gdr_off).push_back({"on one node", {{"faults", fmt::format("{{node: {}, gdr: false}}", last)}}});
    }
    const auto over = [](int nics, Rate speed) {
      return Rung{fmt::format("over {} x {}", nics, to_bit_string(speed)),
                  {{"topology.network.kind", "tcp"},
                   {"topology.network.gdr", "false"},
                   {"topology.network.nics_per_node", std::to_string(nics)},
                   {"topology.network.speed", to_bit_string(speed)}}};
    };
    // NCCL falls back to IP over the same NICs, or to the one that manages the node.
    std::vector<Rung>& rungs = start(tcp);
    for (int nics = ports_.count; nics > 0; nics /= 2) rungs.push_back(over(nics, ports_.speed));
    for (const double gigabits : {200, 100, 50, 40, 25, 10, 1}) {
      if (Rate::from_gigabits(gigabits) < ports_.speed)
        rungs.push_back(over(1, Rate::from_gigabits(gigabits)));
    }
  }

  void add_unused_nics() {
    std::vector<Rung>& rungs = start(nics_unused);
    const int step = std::max(1, ports_.count / 8);
    for (int nics = ports_.count - step; nics > 0; nics -= step) {
      rungs.push_back({fmt::format("{} of {} in use on a node", nics, ports_.count),
                       {{"topology.network.nics_per_node", std::to_string(nics)}}});
    }
  }

  void add_oversubscription(std::string_view where, const auto& change_for) {
    std::vector<Rung>& rungs = start(oversubscription);
    for (const double thinning : {1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0})
      rungs.push_back({fmt::format("{}:1, or colliding flows, {}", thinning, where), change_for(thinning)});
  }

  /// A thin fabric looks to a job like a share of its ports' rate, on the hops that leave a leaf.
  void add_thin_fabrics() {
    if (const Fabric* own = system_.cluster().fabric.get();
        own != nullptr && own->switches().tiers().size() == 1) {
      add_oversubscription("above the scenario's leaves", [](double thinning) {
        return KeyChanges{{"topology.fabric.oversubscription", fmt::to_string(thinning)}};
      });
    }
    const auto leaves_of = [&](int nodes, const KeyChanges& placement) {
      return [&, nodes, placement](double thinning) {
        KeyChanges change = placement;
        // Slower links in place of fewer, so that any ratio gives a whole number of them.
        change.emplace_back("topology.fabric",
                            fmt::format("{{nodes_per_leaf: {}, wiring: top_of_rack, routing: adaptive, "
                                        "oversubscription: {}, speed: {}}}",
                                        nodes, thinning, to_bit_string(ports_.speed / thinning)));
        return change;
      };
    };
    add_oversubscription("between all nodes", leaves_of(1, {}));
    const int nodes = system_.scenario().nodes();
    if (nodes < 4 || system_.cluster().nodes_per_machine > 1) return;
    const int half = (nodes + 1) / 2;
    std::vector<int> in_turn(nodes);
    for (int i = 0; i < nodes; ++i) in_turn[i] = i / 2 + i % 2 * half;
    add_oversubscription("between two halves of the job",
                         leaves_of(half, {{"job.placement", fmt::format("[0-{}]", nodes - 1)}}));
    add_oversubscription("with neighbouring nodes on different leaves",
                         leaves_of(half, {{"job.placement", fmt::format("[{}]", fmt::join(in_turn, ","))}}));
  }

  void add_sockets() {
    const auto use = [](int threads, int sockets) {
      return Rung{
          fmt::format("{} x {} on a connection", count_of(threads, "thread"), count_of(sockets, "socket")),
          {{"nccl.env.NCCL_SOCKET_NTHREADS", std::to_string(threads)},
           {"nccl.env.NCCL_NSOCKS_PERTHREAD", std::to_string(sockets)}}};
    };
    start(untuned_sockets) = {use(2, 1), use(1, 4), use(1, 2), use(1, 1)};
    const KeyChanges unset{{"nccl.env.NCCL_SOCKET_NTHREADS", "null"},
                           {"nccl.env.NCCL_NSOCKS_PERTHREAD", "null"}};
    start(untuned_sockets).push_back({"NCCL's default threads and sockets", unset});
    if (system_.cluster().network.vendor != NicVendor::other) {
      Rung hidden{"no socket threads, as when a container hides the NIC's vendor from NCCL", unset};
      hidden.change.emplace_back("topology.network.vendor", "other");
      start(untuned_sockets).push_back(std::move(hidden));
    }
    std::vector<Rung>& windows = start(untuned_sockets);
    for (Bytes window = 1_MiB; window >= 16_KiB; window = window / 2)
      windows.push_back(
          {"a TCP window of " + to_string(window), {{"topology.network.window", to_string(window)}}});
  }

  /// As a fault names it.
  std::string name_of(DeviceId device) const {
    const std::string& full = machine_.devices[device].name;
    return yaml_scalar(system_.cluster().nodes_per_machine > 1 ? full.substr(full.find('/') + 1) : full);
  }

  void add_slow_link(std::string_view what, DeviceId device, const std::string& part) {
    const Cluster& cluster = system_.cluster();
    const int node = plan_.machine_of(0) * cluster.nodes_per_machine + cluster.node_in_machine(device);
    std::vector<Rung>& rungs = start(slow_link);
    constexpr int per_halving = 6;
    ladders_.back().rungs_per_doubling = per_halving;
    for (int step = 1; step <= 6 * per_halving; ++step) {
      const double share = 100 * std::exp2(-static_cast<double>(step) / per_halving);
      rungs.push_back({fmt::format("{} at {:.2g}% of its rate", what, share),
                       {{"faults", fmt::format("{{node: {}, {}, speed: {:.3f}%}}", node, part, share)}}});
    }
  }

  /// Links of each kind that the rings take out of the first machine and its GPUs.
  void add_slow_links() {
    const std::vector<int> ring = plan_.layout().ring(0);
    const int per_machine = plan_.layout().ranks_per_machine();
    if (plan_.layout().machines > 1) {
      // Small calls use the first channels only, so it matters whether the slow port is one of theirs.
      std::set<DeviceId> ports;
      for (const int channel : {0, plan_.ring_search().channels / 2}) {
        const std::vector<int> order = plan_.layout().ring(channel);
        ports.insert(plan_.hop(Algorithm::ring, channel, order[per_machine - 1], order[per_machine])
                         .send.ports.front());
      }
      for (const DeviceId port : ports)
        add_slow_link("a NIC's cable or PCIe link", port, "cable: " + name_of(port));
    }
    if (per_machine == 1) return;
    const DeviceId gpu = plan_.gpu_of(ring[0]);
    if (plan_.hop(Algorithm::ring, 0, ring[0], ring[1]).transport != Transport::nvlink) {
      add_slow_link("a GPU's PCIe link", gpu, "pcie: " + name_of(gpu));
    } else if (machine_.all<NvSwitch>().empty()) {
      add_slow_link("the NVLinks between two GPUs", gpu,
                    fmt::format("nvlink: [{}, {}]", name_of(gpu), name_of(plan_.gpu_of(ring[1]))));
    } else {
      add_slow_link("a GPU's NVLinks", gpu, "nvlink: " + name_of(gpu));
    }
  }

  void add_settings() {
    const bool nvls = plan_.nvls_channels() > 0;
    if (system_.cluster().p2p && plan_.layout().ranks_per_machine() > 1) {
      start(p2p_off).push_back({"GPUs talk through host memory",
                                {{"nccl.env.NCCL_P2P_DISABLE", "1"}, {"nccl.env.NCCL_NVLS_ENABLE", "0"}}});
      if (nvls) start(p2p_off).push_back({"except for NVLS", {{"nccl.env.NCCL_P2P_DISABLE", "1"}}});
    }
    if (nvls) start(nvls_off).push_back({"the switch does not reduce", {{"nccl.env.NCCL_NVLS_ENABLE", "0"}}});
    for (const bool nvls_too : {true, false}) {
      if (nvls_too && !nvls) continue;
      std::vector<Rung>& rungs = start(few_channels);
      for (const int channels : {24, 16, 12, 8, 6, 4, 3, 2, 1}) {
        if (channels >= std::max(plan_.channels(), plan_.layout().p2p_channels)) continue;
        const std::string count = std::to_string(channels);
        Rung rung{
            fmt::format("{}{}", count_of(channels, "channel"), nvls && !nvls_too ? ", except for NVLS" : ""),
            {{"nccl.env.NCCL_MAX_NCHANNELS", count}, {"nccl.env.NCCL_MIN_NCHANNELS", "null"}}};
        if (nvls_too) rung.change.emplace_back("nccl.env.NCCL_NVLS_NCHANNELS", count);
        rungs.push_back(std::move(rung));
      }
    }
  }

  const System& system_;
  const Plan& plan_;
  const Machine& machine_;
  PortSummary ports_;
  std::vector<Ladder> ladders_;
};

}  // namespace

std::string_view name(Suspect suspect) { return wordings[static_cast<std::size_t>(suspect)].name; }
std::string_view next_step(Suspect suspect) { return wordings[static_cast<std::size_t>(suspect)].next_step; }

Value changed(Value scenario, const KeyChanges& change) {
  for (const auto& [key, text] : change) {
    Value value = parse_flag_value(text, "a suspect", key);
    if (const Value* faults = scenario.find("faults"); key == "faults" && faults != nullptr) {
      Value all(Value::Kind::list, faults->where());
      for (const Value& fault : faults->items()) all.append(fault);
      all.append(std::move(value));
      value = std::move(all);
    }
    set_scenario_key(scenario, key, std::move(value));
  }
  return scenario;
}

std::vector<Ladder> ladders_for(const System& system) {
  std::vector<Ladder> ladders = LadderMaker(system).make();
  std::erase_if(ladders, [](const Ladder& ladder) { return ladder.rungs.empty(); });
  return ladders;
}

std::vector<Rung> innocent_changes(const System& system, Algorithm expected, bool network_assumed) {
  std::vector<Rung> changes;
  if (expected != Algorithm::p2p && !system.plan().settings().given.contains("NCCL_ALGO")) {
    for (const Algorithm forced : {Algorithm::ring, Algorithm::tree, Algorithm::nvls}) {
      const std::string word(name(forced));
      if (forced != expected)
        changes.push_back({"--set nccl.env.NCCL_ALGO=" + word, {{"nccl.env.NCCL_ALGO", word}}});
    }
  }
  if (!network_assumed) return changes;
  const Machine& machine = system.cluster().machine;
  const std::string& gpu = machine.devices[machine.all<Gpu>().front()].as<Gpu>().model;
  const std::optional<Value> usual = nearest_preset({.gpu = gpu}, {});
  if (!usual) return changes;
  for (const NetworkKind kind : {NetworkKind::efa, NetworkKind::tcpx, NetworkKind::tcpxo}) {
    const std::string preset =
        nearest_preset({.gpu = gpu, .network = kind}, {}).value().at("preset").as_text();
    if (preset != usual->at("preset").as_text())
      changes.push_back({"--topology " + preset, {{"topology.preset", preset}}});
  }
  return changes;
}

PortSummary ports_of(const System& system) {
  const Cluster& cluster = system.cluster();
  const Machine& machine = cluster.machine_at(system.plan().machine_of(0));
  const PciTree tree(machine);
  PortSummary ports;
  for (const DeviceId port : machine.all<Port>()) {
    if (cluster.node_in_machine(port) != 0) continue;
    ++ports.count;
    ports.speed = std::max(ports.speed, tree.uplink(port)->rate);
    ports.gdr = ports.gdr || machine.devices[port].as<Port>().gdr;
  }
  return ports;
}

}  // namespace collsim::check

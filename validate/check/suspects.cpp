#include "validate/check/suspects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "model/base/unit_text.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/tree.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::check {
namespace suspects {

constexpr Suspect gdr_off{
    1, "GPUDirect off",
    "run with NCCL_DEBUG=INFO and `grep 'via NET'`: each line should end in GDRDMA. If not, look for the "
    "module with `lsmod | grep peermem`, and at NCCL_NET_GDR_LEVEL"};
constexpr Suspect tcp{
    2, "TCP in place of RDMA",
    "run with NCCL_DEBUG=INFO and `grep 'Using network'`: Socket is TCP. Then see that `ibv_devinfo` (on "
    "EFA, `fi_info -p efa`) works inside the job's container, and look at NCCL_IB_DISABLE and NCCL_NET"};
constexpr Suspect nics_unused{
    3, "NICs unused",
    "run with NCCL_DEBUG=INFO and `grep 'NET/.* Using'`: every node should list all its NICs. Compare "
    "with `ibstat`, and look at NCCL_IB_HCA and NCCL_SOCKET_IFNAME"};
constexpr Suspect slow_link{
    4, "one slow link",
    "halve the list of nodes, or of GPUs, until one stands out. There run `ibstat`, `nvidia-smi nvlink "
    "-s` and `sudo lspci -vv | grep -E 'LnkSta:|ACSCtl'`; SrcValid+ means that ACS sends traffic through "
    "the CPU"};
constexpr Suspect p2p_off{
    5, "peer-to-peer off",
    "`nvidia-smi topo -p2p r` should print OK for each pair, and NCCL_DEBUG=INFO should show `via P2P`, "
    "not `via SHM`. Look at NCCL_P2P_DISABLE and NCCL_P2P_LEVEL"};
constexpr Suspect nvls_off{
    6, "NVLS off",
    "run with NCCL_DEBUG=INFO and `grep -i nvls`: it should count some nvls channels. Look at "
    "NCCL_NVLS_ENABLE, NCCL_ALGO and `systemctl status nvidia-fabricmanager`"};
constexpr Suspect few_channels{
    7, "too few channels",
    "run with NCCL_DEBUG=INFO and `grep 'coll channels'`, and compare with `sim run --plan-only`. Look "
    "for NCCL_MAX_NCHANNELS and NCCL_MAX_CTAS in `env` and /etc/nccl.conf"};
constexpr Suspect oversubscription{
    8, "oversubscription",
    "run on two nodes of one leaf switch, then on two of different leaves; `ibnetdiscover` or `scontrol "
    "show topology` tells which. If only the second is slow, try NCCL_IB_QPS_PER_CONNECTION=4 against "
    "collisions"};
constexpr Suspect untuned_sockets{
    9, "untuned sockets",
    "compare `iperf3 -P 1` with `iperf3 -P 8` between two nodes, read `sysctl net.ipv4.tcp_rmem`, and run "
    "`sim tune` for NCCL_SOCKET_NTHREADS and NCCL_NSOCKS_PERTHREAD"};
constexpr Suspect nvlinks_lost{
    10, "NVLinks lost",
    "`nvidia-smi nvlink -s` should show every link of that GPU as active. Look for Xid errors in `dmesg`, "
    "and at `systemctl status nvidia-fabricmanager`"};

}  // namespace suspects

namespace {

class FailureModeMaker {
 public:
  explicit FailureModeMaker(const System& system)
      : system_(system),
        plan_(system.plan()),
        machine_(system.cluster().machine_at(plan_.machine_of(0))),
        ports_(ports_of(system)) {}

  std::vector<FailureMode> make() && {
    if (plan_.layout().machines > 1) {
      add_transports();
      add_unused_nics();
      add_thin_fabrics();
      if (plan_.sockets()) add_sockets();
    }
    add_slow_links();
    add_settings();
    return std::move(modes_);
  }

 private:
  std::vector<Severity>& start(Suspect suspect) {
    return modes_.emplace_back(FailureMode{suspect}).severities;
  }

  int node_of(int rank) const {
    const Cluster& cluster = system_.cluster();
    return plan_.machine_of(rank) * cluster.nodes_per_machine + cluster.node_in_machine(plan_.gpu_of(rank));
  }

  void add_transports() {
    if (plan_.network_kind() == NetworkKind::tcp) return;
    if (ports_.gdr) {
      start(suspects::gdr_off).push_back({"on every node", {{"topology.network.gdr", false}}});
      const int last = node_of(plan_.layout().ranks() - 1);
      start(suspects::gdr_off)
          .push_back({"on one node", {{"faults", map_of({{"node", last}, {"gdr", false}})}}});
    }
    const auto over = [](int nics, Rate speed) {
      return Severity{fmt::format("over {} x {}", nics, to_bit_string(speed)),
                      {{"topology.network.kind", "tcp"},
                       {"topology.network.gdr", false},
                       {"topology.network.nics_per_node", nics},
                       {"topology.network.speed", Literal::in_bits(speed)}}};
    };
    // NCCL falls back to IP over the same NICs, or to the one that manages the node.
    std::vector<Severity>& severities = start(suspects::tcp);
    for (int nics = ports_.count; nics > 0; nics /= 2) severities.push_back(over(nics, ports_.speed));
    for (const double gigabits : {200, 100, 50, 40, 25, 10, 1}) {
      if (Rate::from_gigabits(gigabits) < ports_.speed)
        severities.push_back(over(1, Rate::from_gigabits(gigabits)));
    }
  }

  void add_unused_nics() {
    std::vector<Severity>& severities = start(suspects::nics_unused);
    const int step = std::max(1, ports_.count / 8);
    for (int nics = ports_.count - step; nics > 0; nics -= step) {
      severities.push_back({fmt::format("{} of {} in use on a node", nics, ports_.count),
                            {{"topology.network.nics_per_node", nics}}});
    }
  }

  void add_oversubscription(std::string_view where, const auto& change_for) {
    std::vector<Severity>& severities = start(suspects::oversubscription);
    for (const double thinning : {1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0})
      severities.push_back(
          {fmt::format("{}:1, or colliding flows, {}", thinning, where), change_for(thinning)});
  }

  /// A thin fabric looks to a job like a share of its ports' rate, on the hops that leave a leaf.
  void add_thin_fabrics() {
    if (const Fabric* own = system_.cluster().fabric.get();
        own != nullptr && own->switches().tiers().size() == 1) {
      add_oversubscription("above the scenario's leaves", [](double thinning) {
        return Edits{{"topology.fabric.oversubscription", thinning}};
      });
    }
    const auto leaves_of = [&](int nodes, const Edits& placement) {
      return [&, nodes, placement](double thinning) {
        Edits change = placement;
        // Slower links in place of fewer, so that any ratio gives a whole number of them.
        change.emplace_back("topology.fabric",
                            map_of({{"nodes_per_leaf", nodes},
                                    {"wiring", "top_of_rack"},
                                    {"routing", "adaptive"},
                                    {"oversubscription", thinning},
                                    {"speed", Literal::in_bits(ports_.speed / thinning)}}));
        return change;
      };
    };
    add_oversubscription("between all nodes", leaves_of(1, {}));
    const int nodes = system_.scenario().nodes();
    if (nodes < 4 || system_.cluster().nodes_per_machine > 1) return;
    const int half = (nodes + 1) / 2;
    std::vector<int> in_order(nodes);
    std::iota(in_order.begin(), in_order.end(), 0);
    std::vector<int> in_turn(nodes);
    for (int i = 0; i < nodes; ++i) in_turn[i] = i / 2 + i % 2 * half;
    add_oversubscription("between two halves of the job",
                         leaves_of(half, {{"job.placement", Literal::list(in_order)}}));
    add_oversubscription("with neighbouring nodes on different leaves",
                         leaves_of(half, {{"job.placement", Literal::list(in_turn)}}));
  }

  void add_sockets() {
    const auto use = [](int threads, int sockets) {
      return Severity{
          fmt::format("{} x {} on a connection", count_of(threads, "thread"), count_of(sockets, "socket")),
          {{"nccl.env.NCCL_SOCKET_NTHREADS", threads}, {"nccl.env.NCCL_NSOCKS_PERTHREAD", sockets}}};
    };
    start(suspects::untuned_sockets) = {use(2, 1), use(1, 4), use(1, 2), use(1, 1)};
    const Edits unset{set_variable("NCCL_SOCKET_NTHREADS", ""), set_variable("NCCL_NSOCKS_PERTHREAD", "")};
    start(suspects::untuned_sockets).push_back({"NCCL's default threads and sockets", unset});
    if (system_.cluster().network.vendor != NicVendor::other) {
      Severity hidden{"no socket threads, as when a container hides the NIC's vendor from NCCL", unset};
      hidden.edits.emplace_back("topology.network.vendor", "other");
      start(suspects::untuned_sockets).push_back(std::move(hidden));
    }
    std::vector<Severity>& windows = start(suspects::untuned_sockets);
    for (Bytes window = 1_MiB; window >= 16_KiB; window = window / 2)
      windows.push_back({"a TCP window of " + to_string(window), {{"topology.network.window", window}}});
  }

  /// As a fault names it.
  std::string name_of(DeviceId device) const {
    const std::string& full = machine_.devices[device].name;
    return system_.cluster().nodes_per_machine > 1 ? full.substr(full.find('/') + 1) : full;
  }

  void add_slow_link(std::string_view what, DeviceId device, const Edit& part) {
    const Cluster& cluster = system_.cluster();
    const int node = plan_.machine_of(0) * cluster.nodes_per_machine + cluster.node_in_machine(device);
    std::vector<Severity>& severities = start(suspects::slow_link);
    constexpr int per_halving = 6;
    modes_.back().steps_per_doubling = per_halving;
    for (int step = 1; step <= 6 * per_halving; ++step) {
      const double share = 100 * std::exp2(-static_cast<double>(step) / per_halving);
      severities.push_back(
          {fmt::format("{} at {:.2g}% of its rate", what, share),
           {{"faults", map_of({{"node", node}, part, {"speed", fmt::format("{:.3f}%", share)}})}}});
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
        add_slow_link("a NIC's cable or PCIe link", port, {"cable", name_of(port)});
    }
    if (per_machine == 1) return;
    const DeviceId gpu = plan_.gpu_of(ring[0]);
    if (plan_.hop(Algorithm::ring, 0, ring[0], ring[1]).transport != Transport::nvlink) {
      add_slow_link("a GPU's PCIe link", gpu, {"pcie", name_of(gpu)});
    } else if (machine_.all<NvSwitch>().empty()) {
      add_slow_link("the NVLinks between two GPUs", gpu,
                    {"nvlink", Literal::list(std::vector{name_of(gpu), name_of(plan_.gpu_of(ring[1]))})});
    } else {
      add_slow_link("a GPU's NVLinks", gpu, {"nvlink", name_of(gpu)});
    }
  }

  void add_settings() {
    const bool nvls = plan_.nvls_channels() > 0;
    if (system_.cluster().p2p && plan_.layout().ranks_per_machine() > 1) {
      start(suspects::p2p_off)
          .push_back({"GPUs talk through host memory",
                      {{"nccl.env.NCCL_P2P_DISABLE", 1}, {"nccl.env.NCCL_NVLS_ENABLE", 0}}});
      if (nvls) start(suspects::p2p_off).push_back({"except for NVLS", {{"nccl.env.NCCL_P2P_DISABLE", 1}}});
    }
    if (nvls)
      start(suspects::nvls_off).push_back({"the switch does not reduce", {{"nccl.env.NCCL_NVLS_ENABLE", 0}}});
    for (const bool nvls_too : {true, false}) {
      if (nvls_too && !nvls) continue;
      std::vector<Severity>& severities = start(suspects::few_channels);
      for (const int channels : {24, 16, 12, 8, 6, 4, 3, 2, 1}) {
        if (channels >= std::max(plan_.channels(), plan_.layout().p2p_channels)) continue;
        Severity severity{
            fmt::format("{}{}", count_of(channels, "channel"), nvls && !nvls_too ? ", except for NVLS" : ""),
            {{"nccl.env.NCCL_MAX_NCHANNELS", channels}, {"nccl.env.NCCL_MIN_NCHANNELS", 0}}};
        if (nvls_too) severity.edits.emplace_back("nccl.env.NCCL_NVLS_NCHANNELS", channels);
        severities.push_back(std::move(severity));
      }
    }
  }

  const System& system_;
  const Plan& plan_;
  const Machine& machine_;
  PortSummary ports_;
  std::vector<FailureMode> modes_;
};

}  // namespace

Experiment with_failures(const Experiment& healthy, const Edits& edits) {
  Value faults(Value::Kind::list, {});
  if (const Value* own = healthy.document().find("faults")) {
    for (const Value& fault : own->items()) faults.append(fault);
  }
  Edits all = edits;
  for (Edit& edit : all) {
    if (edit.key != "faults") continue;
    faults.append(edit.value);
    edit.value = faults;
  }
  return healthy.with(all);
}

std::vector<FailureMode> failure_modes_of(const System& system) {
  std::vector<FailureMode> modes = FailureModeMaker(system).make();
  std::erase_if(modes, [](const FailureMode& mode) { return mode.severities.empty(); });
  return modes;
}

std::vector<Severity> innocent_changes(const System& system, Algorithm expected, bool network_assumed) {
  std::vector<Severity> changes;
  if (expected != Algorithm::p2p && !system.plan().settings().given.contains("NCCL_ALGO")) {
    for (const Algorithm forced : {Algorithm::ring, Algorithm::tree, Algorithm::nvls}) {
      const Edit edit = set_variable("NCCL_ALGO", name(forced));
      if (forced != expected) changes.push_back({"--set " + set_argument(edit), {edit}});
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

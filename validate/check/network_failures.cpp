// How a job's way from node to node can fail.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "model/base/unit_text.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/tree.hpp"
#include "model/hardware/wording.hpp"
#include "validate/check/failure_modes.hpp"

namespace collsim::check {
namespace {

class NetworkFailures {
 public:
  explicit NetworkFailures(ModeList& modes)
      : modes_(modes), system_(modes.system()), plan_(system_.plan()), ports_(ports_of(system_)) {}

  void add_all() {
    if (plan_.network_kind() != NetworkKind::tcp) add_tcp();
    if (ports_.gdr) add_lost_gpudirect();
    add_unused_nics();
    add_slow_nics();
    add_narrow_pcie();
    if (uses_verbs(plan_.network_kind())) {
      add_wrong_nics();
      add_collisions();
    }
    add_thin_fabrics();
    add_small_mtu();
    add_crowded_cores();
    if (plan_.sockets()) add_sockets();
  }

 private:
  /// By which a ring leaves the first machine.
  DeviceId port_of(int channel) const {
    const std::vector<int> ring = plan_.layout().ring(channel);
    const int per_machine = plan_.layout().ranks_per_machine();
    return plan_.hop(Algorithm::ring, channel, ring[per_machine - 1], ring[per_machine]).send.ports.front();
  }

  /// The speeds that NICs are sold at, below the job's own.
  std::vector<Rate> lower_speeds() const {
    std::vector<Rate> speeds;
    for (const double gigabits : {400, 200, 100, 50, 40, 25, 10, 1}) {
      if (Rate::from_gigabits(gigabits) < ports_.speed) speeds.push_back(Rate::from_gigabits(gigabits));
    }
    return speeds;
  }

  void add_lost_gpudirect() {
    modes_.start(suspects::gdr_off) = {{"on every node", {{"topology.network.gdr", false}}}};
    modes_.start(suspects::gdr_off, 0.2, Reach::one_place) = {
        {"on one node", {{"faults", map_of({{"node", modes_.node_of(port_of(0))}, {"gdr", false}})}}}};
    modes_.start(suspects::gdr_off,
                 0.3) = {{"NCCL sees no NIC beside a GPU, as in a VM with a flat PCIe tree",
                          {{"topology.network.slot", "cpu"}}}};
  }

  void add_tcp() {
    const auto over = [](int nics, Rate speed) {
      return Severity{fmt::format("over {} x {}", nics, to_bit_string(speed)),
                      {{"topology.network.kind", "tcp"},
                       {"topology.network.gdr", false},
                       {"topology.network.nics_per_node", nics},
                       {"topology.network.speed", Literal::in_bits(speed)}}};
    };
    // NCCL falls back to IP over the same NICs, or to the one that manages the node.
    std::vector<Severity>& severities = modes_.start(suspects::tcp);
    for (int nics = ports_.count; nics > 0; nics /= 2) severities.push_back(over(nics, ports_.speed));
    for (const Rate speed : lower_speeds()) severities.push_back(over(1, speed));
  }

  void add_unused_nics() {
    std::vector<Severity>& severities = modes_.start(suspects::nics_unused);
    const int step = std::max(1, ports_.count / 8);
    for (int nics = ports_.count - step; nics > 0; nics -= step) {
      severities.push_back({fmt::format("{} of {} in use on a node", nics, ports_.count),
                            {{"topology.network.nics_per_node", nics}},
                            1.0 * ports_.count / nics});
    }
    if (ports_.count > 1) {
      modes_.start(suspects::nic_down, 1,
                   Reach::one_place) = {{fmt::format("1 of {} on one node", ports_.count),
                                         {modes_.fault_of("nic", port_of(0), {"down", true})},
                                         2}};  // Another NIC serves two GPUs.
    }
  }

  void add_slow_nics() {
    std::vector<Severity>& severities = modes_.start(suspects::slow_nics);
    for (const Rate speed : lower_speeds())
      severities.push_back({"all at " + to_bit_string(speed),
                            {{"topology.network.speed", Literal::in_bits(speed)}},
                            ratio(ports_.speed, speed)});
    // Small calls use the first channels only, so it matters whether the slow port is one of theirs.
    for (const DeviceId port : std::set{port_of(0), port_of(plan_.ring_search().channels / 2)})
      modes_.add_slow_link("a NIC's cable or PCIe link", 0.7, port, {"cable", fault_name_of(system_, port)});
  }

  void add_narrow_pcie() {
    const PciTree tree(modes_.machine());
    const Link* link = tree.uplink(tree.uplink(port_of(0))->b);
    if (link == nullptr || link->kind != LinkKind::pcie) return;

    std::vector<Severity> all;
    for (int lanes = link->lanes / 2; lanes > 0; lanes /= 2) {
      const std::string width = fmt::format("at x{} in place of x{}", lanes, link->lanes);
      if (all.empty()) {
        modes_.start(suspects::narrow_pcie, 1, Reach::one_place) = {
            {"one NIC " + width, {modes_.fault_of("pcie", port_of(0), {"width", lanes})}, 2}};
      }
      all.push_back({"every NIC " + width,
                     {{"topology.network.pcie", fmt::format("gen{} x{}", link->generation, lanes)}},
                     1.0 * link->lanes / lanes});
    }

    modes_.start(suspects::narrow_pcie, 0.5) = all;
  }

  void add_wrong_nics() {
    std::vector<Severity> alone;
    std::vector<Severity> among_others;
    for (const Rate speed : lower_speeds()) {
      const std::string nic = "a management or storage NIC of " + to_bit_string(speed);
      alone.push_back({"only " + nic,
                       {{"topology.network.nics_per_node", 1},
                        {"topology.network.slot", "cpu"},
                        {"topology.network.speed", Literal::in_bits(speed)}},
                       ports_.count * ratio(ports_.speed, speed)});
      // NCCL sees its speed and avoids it where it can, so only the commonest speeds are worth a plan.
      if (speed != Rate::from_gigabits(100) && speed != Rate::from_gigabits(25)) continue;
      among_others.push_back({nic + " among the others",
                              {{"faults", map_of({{"node", "all"},
                                                  {"nic", fault_name_of(system_, port_of(0))},
                                                  {"speed", Literal::in_bits(speed)}})}},
                              ratio(ports_.speed, speed)});
    }
    modes_.start(suspects::wrong_nic) = alone;
    if (ports_.count == 1) return;
    modes_.start(suspects::wrong_nic, 0.7) = among_others;
    // With all of a node's GPUs in the job, every NIC is beside one.
    if (system_.job().gpus_per_node > system_.cluster().gpus_per_node() / 2) return;
    const std::string farthest = fault_name_of(system_, modes_.machine().all<Port>().back());
    modes_.start(suspects::wrong_nic) = {
        {"only a NIC that is far from the job's GPUs", {set_variable("NCCL_IB_HCA", "=" + farthest)}}};
  }

  void add_collisions() {
    if (const Fabric* own = system_.cluster().fabric.get()) {
      if (own->routing() == Routing::ecmp && plan_.settings().ib_queue_pairs > 1) {
        modes_.start(suspects::collisions) = {
            {"one on a connection", {set_variable("NCCL_IB_QPS_PER_CONNECTION", 1)}}};
      }
      return;
    }
    // InfiniBand does not hash, but a log without NCCL's lines does not tell it from RoCE.
    modes_.start(suspects::collisions, plan_.network_kind() == NetworkKind::roce ? 1 : 0.3) = {
        {"ECMP hashes several flows onto one link between the nodes' leaves",
         {{"topology.fabric",
           map_of({{"nodes_per_leaf", 1}, {"wiring", "top_of_rack"}, {"routing", "ecmp"}})}}}};
  }

  void add_oversubscription(std::string_view where, const auto& change_for) {
    std::vector<Severity>& severities = modes_.start(suspects::oversubscription);
    for (const double thinning : {1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0})
      severities.push_back(
          {fmt::format("{}:1, or colliding flows, {}", thinning, where), change_for(thinning), thinning});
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

  void add_small_mtu() {
    std::vector<Severity>& severities = modes_.start(suspects::small_mtu);
    if (plan_.sockets()) {
      if (system_.cluster().network.tcp.mtu > TcpPath().mtu)
        severities = {
            {"no jumbo frames", {{"topology.network.mtu", static_cast<int>(TcpPath().mtu.count())}}}};
    } else if (uses_verbs(plan_.network_kind())) {
      constexpr double roce_framing = 82;
      for (const int mtu : {1024, 512, 256})
        severities.push_back({fmt::format("{} B in place of 4096", mtu),
                              {{"faults", map_of({{"node", "all"}, {"mtu", mtu}})}},
                              1 + roce_framing / mtu});
    }
  }

  void add_crowded_cores() {
    const auto bound_to = [](int cores) {
      return Severity{"all of a node's on " + count_of(cores, "core"),
                      {{"faults", map_of({{"node", "all"}, {"cores", cores}})}}};
    };
    std::vector<Severity>& severities = modes_.start(suspects::cpu_binding);
    severities = {bound_to(8), bound_to(4), bound_to(2), bound_to(1)};
    if (plan_.sockets()) return;
    // Whether a thread that yields gives its core away depends on the kernel. At worst it keeps a time slice.
    for (int step = 0; step <= 16; ++step) {
      const std::string turn = fmt::format("{:.0f}us", 12 * std::exp2(step / 2.0));
      severities.push_back({fmt::format("{}, in turns of {}", bound_to(1).detail, turn),
                            {{"faults", map_of({{"node", "all"}, {"cores", 1}, {"turn", turn}})}}});
    }
  }

  void add_sockets() {
    const auto use = [](int threads, int sockets) {
      return Severity{
          fmt::format("{} x {} on a connection", count_of(threads, "thread"), count_of(sockets, "socket")),
          {{"nccl.env.NCCL_SOCKET_NTHREADS", threads}, {"nccl.env.NCCL_NSOCKS_PERTHREAD", sockets}}};
    };
    modes_.start(suspects::untuned_sockets) = {use(2, 1), use(1, 4), use(1, 2), use(1, 1)};
    const Edits unset{set_variable("NCCL_SOCKET_NTHREADS", ""), set_variable("NCCL_NSOCKS_PERTHREAD", "")};
    modes_.start(suspects::untuned_sockets).push_back({"NCCL's default threads and sockets", unset});
    if (system_.cluster().network.vendor != NicVendor::other) {
      Severity hidden{"no socket threads, as when a container hides the NIC's vendor from NCCL", unset};
      hidden.edits.emplace_back("topology.network.vendor", "other");
      modes_.start(suspects::untuned_sockets).push_back(std::move(hidden));
    }
    std::vector<Severity>& windows = modes_.start(suspects::untuned_sockets);
    for (Bytes window = 1_MiB; window >= 16_KiB; window = window / 2)
      windows.push_back({"a TCP window of " + to_string(window), {{"topology.network.window", window}}});
  }

  ModeList& modes_;
  const System& system_;
  const Plan& plan_;
  PortSummary ports_;
};

}  // namespace

void add_network_failures(ModeList& modes) { NetworkFailures(modes).add_all(); }

}  // namespace collsim::check

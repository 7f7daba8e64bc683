// Thinks of the changes that `sim explain` tries.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "model/nccl/expert_layer.hpp"
#include "model/scenario/distance.hpp"
#include "model/scenario/dumped_faults.hpp"
#include "sim/study/communicators.hpp"
#include "sim/study/explain/changes.hpp"
#include "sim/study/explain/gpu_choices.hpp"

namespace collsim::inline study {
namespace {

using Kind = Remedy::Kind;

/// How a knob that takes an amount is spoken of.
std::pair<std::string, std::string> describe_amount(Knob::Kind kind, std::int64_t amount) {
  const auto counted = [&](std::string_view noun, std::string_view each = "") {
    return std::pair(fmt::format("more or fewer {}s{}", noun, each),
                     count_of(static_cast<int>(amount), noun).append(each));
  };
  switch (kind) {
    case Knob::Kind::channels: return counted("channel");
    case Knob::Kind::nvls_channels: return counted("NVLS channel");
    case Knob::Kind::peer_channels: return counted("channel", " a remote peer");
    case Knob::Kind::threads: return counted("socket thread", " a connection");
    case Knob::Kind::sockets: return counted("socket", " a thread");
    case Knob::Kind::buffer: return {"another buffer size", "Buffers of " + to_string(Bytes(amount))};
    default: return {"another chunk size", "Chunks of " + to_string(Bytes(amount))};
  }
}

/// Thinks of changes. Whether they help, or are possible at all, is left to the simulation.
class Proposer {
 public:
  explicit Proposer(const Explanation& explanation)
      : explanation_(explanation), system_(explanation.experiment.system()), cluster_(system_.cluster()) {}

  std::vector<Remedy> propose(const SearchSpace& space) {
    mend_faults();
    if (layer_ != nullptr) {
      vary_kernels();
    } else {
      vary_variables(space);
    }
    if (system_.job().gpus_per_thread > 1)
      add(Kind::job, "a thread a GPU", "A host thread for each GPU", {{"job.gpus_per_thread", 1}});
    if (const std::optional<int>& cores = system_.job().cores_per_rank) {
      add(Kind::job, "more cores", fmt::format("{} cores a rank", 4 * *cores),
          {{"job.cores_per_rank", 4 * *cores}});
    }
    choose_gpus();
    improve_node();
    if (busiest(Limit::nic) != nullptr) improve_network();
    if (busiest(Limit::fabric) != nullptr) improve_fabric();
    return std::move(changes_);
  }

 private:
  void add(Kind kind, std::string topic, std::string description, Edits edits) {
    if (std::ranges::count(changes_, edits, &Remedy::set) > 0) return;
    changes_.push_back({kind, std::move(topic), std::move(description), std::move(edits)});
  }

  void vary_variables(const SearchSpace& space) {
    take_winner(space);
    for (const auto& [name, value] : explanation_.experiment.variables()) {
      if (name == "NCCL_PROTO" && system_.plan().network_kind() == NetworkKind::tcpx) continue;
      add(Kind::setting, "unsetting " + name, "Leave " + name + " to NCCL", {set_variable(name, "")});
    }
    turn_knobs(space);
    spread_over_threads();
  }

  void vary_kernels() {
    if (layer_->kernel == ExpertKernel::low_latency)
      return add(Kind::job, "the other kernels", "DeepEP's normal kernels", {{"moe.kernel", "normal"}});
    add(Kind::job, "the other kernels", "DeepEP's low-latency kernels", {{"moe.kernel", "low_latency"}});
    add(Kind::job, "more SMs", fmt::format("{} SMs for DeepEP", 2 * layer_->sms),
        {{"moe.sms", 2 * layer_->sms}});
  }

  const LinkLoad* busiest(Limit kind) const {
    const std::vector<LinkLoad>& links = explanation_.record.links;
    const auto found = std::ranges::find(links, kind, &LinkLoad::kind);
    return found != links.end() ? &*found : nullptr;
  }

  const Link& link_of(const LinkLoad& load) const {
    return cluster_.machine_at(load.machine.value()).links[load.crossing.link];
  }

  template <class Test>
  bool any_ring(Test test) const {
    return std::ranges::any_of(explanation_.routes.kinds,
                               [&](const NodeRoutes& kind) { return std::ranges::any_of(kind.rings, test); });
  }

  void mend_faults() {
    if (!system_.scenario().faults) return;
    const std::vector<Fault>& faults = system_.scenario().faults->list;
    Value others(Value::Kind::list, {});
    // Those that a dump of the fabric shows go together, so any that is to stay is written out.
    const auto leaving = [&](const Value& kept) {
      Edits edits{{"faults", kept}};
      if (defect_behind(faults.back(), system_.scenario()) != nullptr)
        edits.emplace_back("topology.fabric.defects", false);
      return edits;
    };
    if (faults.size() == 1)
      return add(Kind::repair, "mending the fault", "Mend: " + faults[0].name, leaving(others));
    add(Kind::repair, "mending the faults", fmt::format("Mend all {} faults", faults.size()),
        leaving(others));
    const std::optional<Culprit>& culprit = explanation_.call.pick.culprit;
    if (!culprit) return;
    for (const Fault& fault : faults) {
      if (fault.index == culprit->fault) continue;
      const FabricDefect* defect = defect_behind(fault, system_.scenario());
      others.append(defect != nullptr ? defect->fault
                                      : explanation_.experiment.document().at("faults").items()[fault.index]);
    }
    add(Kind::repair, "mending one fault alone", "Mend: " + culprit->name, leaving(others));
  }

  /// The knobs' own lists keep an algorithm for every other call, and LL128 off paths where it is unsafe.
  void take_winner(const SearchSpace& space) {
    const Rival* winner = explanation_.call.winner();
    if (winner == nullptr) return;
    const auto forcing = [&](Knob::Kind kind, std::string_view wanted) -> std::optional<Edit> {
      const auto knob = std::ranges::find(space.knobs(), kind, &Knob::kind);
      if (knob == space.knobs().end()) return std::nullopt;
      for (const Knob::Option& option : knob->options) {
        for (const auto& [name, text] : option.sets) {
          if (split(split(text, ':').back(), ',').front() == wanted) return set_variable(name, text);
        }
      }
      return std::nullopt;
    };
    const Candidate& best = winner->candidate;
    const auto algorithm = forcing(Knob::Kind::algorithm, name(best.algorithm));
    const auto protocol = forcing(Knob::Kind::protocol, name(best.protocol));
    const auto force = [&](std::string_view what, Edits edits) {
      add(Kind::setting, "algorithm and protocol", fmt::format("Make NCCL use {}", what), std::move(edits));
    };
    if (algorithm) force(name(best.algorithm), {*algorithm});
    if (protocol) force(name(best.protocol), {*protocol});
    if (algorithm && protocol)
      force(fmt::format("{}/{}", name(best.algorithm), name(best.protocol)), {*algorithm, *protocol});
  }

  /// Each amount goes one step down, and up in growing steps; fewer, if the call is slow to simulate.
  void turn_knobs(const SearchSpace& space) {
    const bool slow = explanation_.call.pick.timing.value().stats.events > 1'000'000;
    const Position now = space.as_written();
    const Algorithm algorithm = explanation_.call.pick.choice.algorithm;
    const bool nvls = algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree;
    for (std::size_t index = 0; index < now.size(); ++index) {
      const Knob& knob = space.knobs()[index];
      if (!knob.in_force || (knob.kind == Knob::Kind::nvls_channels && !nvls)) continue;
      std::set<std::size_t> options;
      for (const int step : slow ? std::vector{1, 3} : std::vector{-1, 1, 2, 4, 8})
        options.insert(std::clamp<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(now[index]) + step, 0,
                                                  std::ssize(knob.options) - 1));
      for (const std::size_t option : options) {
        const std::int64_t amount = knob.options[option].amount;
        if (amount == knob.in_force(system_.plan())) continue;
        Position turned = now;
        turned[index] = option;
        auto [topic, description] = describe_amount(knob.kind, amount);
        add(Kind::setting, std::move(topic), std::move(description), edits_between(space, now, turned));
      }
    }
  }

  static Edits edits_between(const SearchSpace& space, const Position& from, const Position& to) {
    Environment before = space.environment(from);
    const Environment after = space.environment(to);
    Edits edits;
    for (const auto& [name, value] : after) {
      if (before[name] != value) edits.push_back(set_variable(name, value));
    }
    for (const auto& entry : before) {
      if (!after.contains(entry.first)) edits.push_back(set_variable(entry.first, ""));
    }
    return edits;
  }

  /// Without socket threads one proxy copies for all channels, so more channels alone gain nothing.
  void spread_over_threads() {
    if (!system_.plan().sockets() || system_.plan().sockets()->threads > 0) return;
    for (const int channels : {2, 4, 8, 16}) {
      std::vector edits{set_variable("NCCL_SOCKET_NTHREADS", 1), set_variable("NCCL_NSOCKS_PERTHREAD", 1)};
      if (channels > system_.plan().channels()) edits.push_back(set_variable("NCCL_MIN_NCHANNELS", channels));
      if (channels < system_.plan().channels() || channels > system_.plan().settings().max_channels)
        edits.push_back(set_variable("NCCL_MAX_NCHANNELS", channels));
      add(Kind::setting, "channels with a socket thread each",
          fmt::format("{} channels with a socket thread each", channels), std::move(edits));
    }
  }

  void choose_gpus() {
    for (const std::vector<int>& gpus : other_gpu_choices(system_.scenario())) {
      const std::string list = fmt::format("{}", fmt::join(gpus, ","));
      add(Kind::job, "other GPUs", "Other GPUs of the node, with CUDA_VISIBLE_DEVICES=" + list,
          {{"job.gpus", Literal::list(gpus)}});
    }
  }

  void improve_node() {
    if (any_ring([](const Chain& ring) { return std::ranges::count(ring.hops, Transport::shm) > 0; })) {
      const Edit anywhere = set_variable("NCCL_P2P_LEVEL", "SYS");
      add(Kind::setting, "peer-to-peer", "Peer-to-peer through the CPUs too", {anywhere});
      if (!cluster_.p2p) {
        add(Kind::hardware, "peer-to-peer", "GPUs with peer-to-peer", {{"topology.p2p", true}});
        add(Kind::hardware, "peer-to-peer", "GPUs with peer-to-peer", {{"topology.p2p", true}, anywhere});
      }
    }
    if (const LinkLoad* load = busiest(Limit::nvlink)) {
      const Link& link = link_of(*load);
      add(Kind::hardware, "faster NVLink", "NVLink of twice the rate",
          {{"topology.nvlink.rate", link.rate * 2 / link.lanes}});
    }
    if (const LinkLoad* load = busiest(Limit::pcie)) {
      const int next = link_of(*load).generation + 1;
      add(Kind::hardware, "faster PCIe", fmt::format("PCIe gen{}", next), {{"topology.pcie_gen", next}});
    }
    if (const LinkLoad* load = busiest(Limit::cpu_link);
        load != nullptr && link_of(*load).kind == LinkKind::cpu_link) {
      add(Kind::hardware, "faster links between CPUs", "Links of twice the rate between the CPUs",
          {{"topology.cpu.link", link_of(*load).rate * 2}});
    }
    if (explanation_.call.pick.timing.value().path[Limit::host_memory] > Time()) {
      const Rate memory = cluster_.machine.devices[cluster_.machine.all<Cpu>().front()].as<Cpu>().memory;
      add(Kind::hardware, "faster host memory", "Host memory of twice the rate",
          {{"topology.cpu.memory", memory * 2}});
    }
  }

  void improve_network() {
    const auto network = [](const std::string& key, const Literal& value) {
      return Edit{"topology.network." + key, value};
    };
    const NodePorts ports = survey_ports(cluster_);
    for (const int count : {2 * ports.rails, std::max(cluster_.gpus_per_node(), 2 * ports.rails)}) {
      add(Kind::hardware, "more NICs", fmt::format("{} NICs a node in place of {}", count, ports.rails),
          {network("nics_per_node", count)});
    }
    const Literal faster = Literal::in_bits(ports.fastest * 2);
    std::string parts = "NICs";
    Edits edits{network("speed", faster)};
    if (cluster_.fabric) {  // Its links would follow the NICs' speed unasked.
      parts += " and switches";
      edits.push_back({"topology.fabric.speed", faster});
    }
    add(Kind::hardware, "faster " + parts, parts + " of " + faster.as_text(), edits);
    if (const LinkLoad* pcie = busiest(Limit::pcie)) {
      const int next = link_of(*pcie).generation + 1;
      edits.insert(edits.end(), {{"topology.pcie_gen", next}, network("pcie", fmt::format("gen{}", next))});
      add(Kind::hardware, "faster " + parts,
          fmt::format("{} of {}, and PCIe gen{}", parts, faster.as_text(), next), edits);
    }
    if (uses_sockets(cluster_.network.kind)) {
      add(Kind::hardware, "RDMA", "RDMA (RoCE) in place of TCP", {network("kind", "roce")});
      if (cluster_.network.tcp.mtu < 8000_B)
        add(Kind::hardware, "jumbo frames", "Jumbo frames", {network("mtu", 9000)});
    }
    if (system_.plan().sockets() || layer_ != nullptr) return;
    if (any_ring([](const Chain& ring) { return ring.out && !(ring.out->gdr && ring.in.value().gdr); })) {
      add(Kind::setting, "NCCL_NET_GDR_LEVEL", "GPUDirect RDMA at any distance",
          {set_variable("NCCL_NET_GDR_LEVEL", "SYS")});
      const Machine& sound =
          system_.scenario().faults ? system_.scenario().faults->healthy.machine : cluster_.machine;
      if (std::ranges::any_of(sound.all<Port>(),
                              [&](DeviceId id) { return !sound.devices[id].as<Port>().gdr; }))
        add(Kind::hardware, "GPUDirect", "Turn GPUDirect RDMA on", {network("gdr", true)});
      add(Kind::hardware, "NICs beside the GPUs", "NICs on the GPUs' PCIe switches",
          {network("slot", "switch")});
    }
    const Call& call = explanation_.call.pick.call;
    if (is_point_to_point(call.collective)) {
      add(Kind::setting, "turning PXN off", "Each GPU sends through its own NIC",
          {set_variable("NCCL_PXN_DISABLE", 1)});
    } else if (cluster_.network.kind == NetworkKind::infiniband && !has_root(call.collective) &&
               call.strategy == Strategy::nccl && !system_.plan().collnet_chain_search()) {
      const Edit enable = set_variable("NCCL_COLLNET_ENABLE", 1);
      if (cluster_.network.sharp) return add(Kind::setting, "SHARP", "Use the switches' SHARP", {enable});
      add(Kind::hardware, "SHARP", "Switches that reduce (SHARP)", {network("sharp", true), enable});
    }
  }

  void improve_fabric() {
    const Scenario& scenario = system_.scenario();
    if (const std::optional<Edit> order = ranks_in_fabric_order(scenario))
      add(Kind::job, "another order or place of the nodes",
          "Order the ranks by their nodes' sites and leaves", {*order});
    if (!system_.job().nodes.empty() && scenario.nodes() < cluster_.nodes()) {
      add(Kind::job, "another order or place of the nodes", "Place the job on neighbouring nodes",
          {{"job.placement", "packed"}, {"job.nodes", scenario.nodes()}});
    }
    if (const Sites sites = cluster_.fabric->switches().sites(); sites.count > 1) {
      add(Kind::hardware, "more links between the sites",
          fmt::format("{} links between the sites", 2 * sites.links),
          {{"topology.fabric.sites.links", 2 * sites.links}});
    }
    add(Kind::hardware, "a fabric without oversubscription", "A fabric without oversubscription",
        {{"topology.fabric.oversubscription", 1}});
    if (!spans_distance(scenario)) {
      add(Kind::hardware, "a fabric without oversubscription", "One switch that never blocks",
          {{"topology.fabric", "none"}});
    }
    if (cluster_.fabric->routing() == Routing::adaptive) return;
    add(Kind::hardware, "adaptive routing", "Adaptive routing", {{"topology.fabric.routing", "adaptive"}});
    if (cluster_.fabric->routing() != Routing::ecmp || !uses_verbs(system_.plan().network_kind()) ||
        layer_ != nullptr)
      return;
    const int pairs = 4 * system_.plan().settings().ib_queue_pairs;
    add(Kind::setting, "queue pairs", fmt::format("{} queue pairs a connection", pairs),
        {set_variable("NCCL_IB_QPS_PER_CONNECTION", pairs)});
  }

  const Explanation& explanation_;
  const System& system_;
  const Cluster& cluster_;
  const ExpertLayer* layer_ = explanation_.call.pick.call.moe.get();  // null if NCCL runs the call
  std::vector<Remedy> changes_;
};

}  // namespace

std::vector<Remedy> propose_changes(const Explanation& explanation, const SearchSpace& space) {
  return Proposer(explanation).propose(space);
}

}  // namespace collsim::inline study

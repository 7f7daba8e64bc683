#include "model/nccl/communicator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "model/hardware/fabric.hpp"
#include "model/nccl/p2p.hpp"
#include "model/nccl/plugin.hpp"

namespace collsim::inline nccl {
namespace {

void require_paths_inside_hosts(const View& view, const Settings& settings) {
  if (!settings.net_disable_intra) return;
  for (const ViewGpu& gpu : view.gpus()) {
    for (int peer = 0; peer < view.gpu_count(); ++peer) {
      if (gpu.host != view.gpus()[peer].host || gpu.peers[peer].route.type != PathType::net) continue;
      throw CannotRun(
          settings.where("NCCL_NET_DISABLE_INTRA"),
          "with NCCL_SHM_DISABLE, this leaves GPUs that have no peer-to-peer no way to each other");
    }
  }
}

/// Ranks that reach each other by P2P or shared memory are a node, and each node sees only its own GPUs.
void add_nodes(const Cluster& type, const std::vector<DeviceId>& gpus, Communicator& comm,
               Warnings& warnings) {
  std::vector<NetDevice> nics = net_devices(type, comm.settings, warnings);
  if (comm.planes > 1) {
    const std::vector<int> rails = find_rails(type);
    for (NetDevice& nic : nics) {
      for (const DeviceId port : nic.ports) nic.planes.push_back(rails[port] % comm.planes);
    }
  }
  std::vector<int> everyone(gpus.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  View whole(type, gpus, everyone, nics, comm.settings);
  require_paths_inside_hosts(whole, comm.settings);
  const std::vector<std::vector<int>> islands = whole.islands(PathType::sys);
  if (islands.size() == 1) {
    comm.machine_nodes.push_back({&type.machine, nics, std::move(whole)});
  } else {
    for (const auto& ranks : islands)
      comm.machine_nodes.push_back({&type.machine, nics, View(type, gpus, ranks, nics, comm.settings)});
  }
}

/// Machines of one type that give the same GPUs share their nodes.
void find_nodes(const Cluster& cluster, const std::vector<Allocation>& allocations, Communicator& comm,
                Warnings& warnings) {
  std::map<std::pair<int, std::vector<DeviceId>>, MachineRun> kinds;
  Layout& layout = comm.layout;
  for (const Allocation& allocation : allocations) {
    const int type = cluster.type_of(allocation.machine);
    const auto [kind, is_new] = kinds.try_emplace({type, allocation.gpus});
    MachineRun& run = kind->second;
    if (is_new) {
      run.first_shape = static_cast<int>(comm.machine_nodes.size());
      add_nodes(cluster.type(type), allocation.gpus, comm, warnings);
      run.nodes_each = static_cast<int>(comm.machine_nodes.size()) - run.first_shape;
      run.ranks_each = static_cast<int>(allocation.gpus.size());
    }
    run.first_machine = static_cast<int>(comm.machines.size());
    run.first_node = comm.nodes;
    run.first_rank = comm.ranks;
    if (layout.runs.empty() || layout.runs.back().first_shape != run.first_shape) layout.runs.push_back(run);
    for (int i = 0; i < allocation.machines; ++i) comm.machines.push_back(allocation.machine + i);
    comm.nodes += allocation.machines * run.nodes_each;
    comm.ranks += allocation.machines * run.ranks_each;
  }
  layout.machines = static_cast<int>(comm.machines.size());
  if (kinds.size() == 1) layout.runs.clear();
}

std::string why_the_network_is_needed(const Communicator& comm) {
  if (comm.layout.machines > 1) return fmt::format("the job spans {} nodes", comm.nodes);
  if (comm.settings.shm_disable) return "NCCL_SHM_DISABLE leaves some GPUs no other way to each other";
  return "the GPUs are on several hosts, and NCCL does not use NVLink between them with this release and "
         "these settings";
}

void require_nics(const Cluster& cluster, const Communicator& comm) {
  for (const Communicator::Node& node : comm.machine_nodes) {
    for (const ViewGpu& gpu : node.view.gpus()) {
      const bool needs_nic =
          comm.nodes > 1 || std::ranges::count(gpu.peers, Transport::net, &PeerPath::transport) > 0;
      if (!needs_nic || !gpu.own_nics.empty()) continue;
      throw CannotRun(
          cluster.where,
          fmt::format("{} cannot reach every other GPU: {}, and its host has no NIC; add one with "
                      "topology.network, as {{nics_per_node: 1, speed: 100Gb/s}}",
                      quote(node.machine->devices[gpu.device].name), why_the_network_is_needed(comm)));
    }
  }
}

void agree(SearchResult& agreed, const SearchResult& other) {
  agreed.channels = std::min(agreed.channels, other.channels);
  agreed.bw_intra = std::min(agreed.bw_intra, other.bw_intra);
  agreed.bw_inter = std::min(agreed.bw_inter, other.bw_inter);
  agreed.type_intra = std::max(agreed.type_intra, other.type_intra);
  agreed.type_inter = std::max(agreed.type_inter, other.type_inter);
  agreed.cross_nic = std::max(agreed.cross_nic, other.cross_nic);
  agreed.same_channels = agreed.same_channels && other.same_channels;
  agreed.pattern = std::max(agreed.pattern, other.pattern);
}

Searches agree(const std::vector<Communicator::Node>& nodes) {
  Searches agreed = nodes[0].searches;
  for (const Communicator::Node& node : nodes) {
    agree(agreed.ring, node.searches.ring);
    agree(agreed.tree, node.searches.tree);
    for (const auto graph : {&Searches::nvls, &Searches::collnet_chain, &Searches::collnet_direct}) {
      if (agreed.*graph && node.searches.*graph) {
        agree(*(agreed.*graph), *(node.searches.*graph));
      } else {
        (agreed.*graph).reset();
      }
    }
  }
  agreed.ring.channels = agreed.tree.channels = std::min(agreed.ring.channels, agreed.tree.channels);
  return agreed;
}

NodeLayout lay_out(const Communicator::Node& node, const Searches& agreed) {
  const auto orders = [&](const SearchResult& own, int channels) {
    std::vector<std::vector<int>> ranks(channels);
    for (int channel = 0; channel < channels; ++channel) {
      for (const int gpu : own.itineraries[channel].gpus)
        ranks[channel].push_back(node.view.gpus()[gpu].rank);
    }
    return ranks;
  };
  NodeLayout layout{.rings = orders(node.searches.ring, agreed.ring.channels),
                    .chains = orders(node.searches.tree, agreed.tree.channels)};
  layout.ranks = layout.rings[0];
  std::ranges::sort(layout.ranks);
  if (agreed.nvls) {
    for (const auto& head : orders(node.searches.nvls.value(), agreed.nvls->channels))
      layout.heads.push_back(head[0]);
  }
  if (agreed.collnet_chain)
    layout.collnet_chains = orders(node.searches.collnet_chain.value(), agreed.collnet_chain->channels);
  if (agreed.collnet_direct) {
    // A fast channel is split into two with one head.
    for (const auto& head : orders(node.searches.collnet_direct.value(), agreed.collnet_direct->channels)) {
      if (std::ranges::count(layout.collnet_heads, head[0]) == 0) layout.collnet_heads.push_back(head[0]);
    }
  }
  return layout;
}

void survey_hardware(Communicator& comm) {
  const Communicator::Node& first = comm.machine_nodes[0];
  const Machine& machine = *first.machine;
  comm.cpu = machine.devices[first.view.gpus()[0].cpu].as<Cpu>().vendor;
  if (comm.nodes > 1 && comm.settings.release.tuning.knows_nic_latency) {
    const NetDevice& nic = first.nics[first.searches.ring.itineraries[0].entry];
    comm.nic_latency = machine.devices[nic.ports[0]].as<Port>().stated_latency;
    if (comm.nic_latency == Time() && comm.settings.plugin)
      comm.nic_latency = comm.settings.plugin->nic_latency;
  }
  comm.lowest_compute_capability = first.view.gpus()[0].compute_capability;
  for (const Communicator::Node& node : comm.machine_nodes) {
    for (const ViewGpu& gpu : node.view.gpus()) {
      comm.lowest_compute_capability = std::min(comm.lowest_compute_capability, gpu.compute_capability);
      comm.highest_compute_capability = std::max(comm.highest_compute_capability, gpu.compute_capability);
      if (gpu.own_nics.empty()) continue;
      const WireRoute& route = gpu.nics[gpu.own_nics[0]].out;
      if (comm.nic_path_rate == Rate() || route.rate < comm.nic_path_rate) comm.nic_path_rate = route.rate;
      comm.nic_path_type = std::max(comm.nic_path_type, route.type);
    }
  }
}

int count_nvls_channels(const Communicator& comm) {
  if (!comm.agreed.nvls) return 0;
  const Settings& settings = comm.settings;
  const WorkRules& rules = settings.release.work;
  int count = 16;
  if (comm.gpu() == GpuClass::blackwell) {
    const bool fewer_suffice = rules.tunes_nvls_to_nics && comm.nodes > 2 && comm.nic_path_rate >= 48_GBps &&
                               !(comm.nic_path_rate >= 96_GBps && comm.ranks_per_node() > 8);
    count = comm.nodes == 1 || fewer_suffice ? rules.blackwell_nvls_channels_one_node
                                             : rules.blackwell_nvls_channels;
  }
  return std::max(settings.min_ctas, std::min(settings.max_ctas, settings.nvls_channels.value_or(count)));
}

int count_channels(const Communicator& comm) {
  constexpr int enough = 16;
  const Settings& settings = comm.settings;
  const WorkRules& rules = settings.release.work;
  int count = 2 * comm.agreed.ring.channels;
  if (comm.nodes > 1) {
    const std::optional<SearchResult>& collnet = comm.agreed.collnet_chain;
    if (collnet && collnet->bw_intra > collnet->bw_inter && comm.ranks > comm.nodes) count += count / 2;
    const bool fast = comm.lowest_compute_capability >= 90 && comm.agreed.ring.bw_intra > 45_GBps;
    if (rules.doubles_fast_channels && fast && count < enough) count *= 2;
    // With TCPX the GPU also gathers scattered packets, which takes more blocks.
    const bool unpacks = comm.network == NetworkKind::tcpx && settings.unpack_double_channels;
    if (rules.doubles_unpacking_channels && unpacks && count < enough) count *= 2;
  }
  count = std::min({count, rules.most_channels, settings.max_channels, settings.max_ctas});
  count = std::max({count, settings.min_channels, settings.min_ctas});
  return rules.raises_channels_to_nvls ? std::max(count, comm.nvls_channels) : count;
}

}  // namespace

Communicator::Communicator(const Cluster& cluster, const std::vector<Allocation>& allocations, Settings given,
                           Warnings& warnings)
    : settings(std::move(given)),
      network(transport_kind(cluster, settings)),
      planes(cluster.fabric ? cluster.fabric->switches().planes() : 1) {
  find_nodes(cluster, allocations, *this, warnings);
  require_nics(cluster, *this);
  for (Node& node : machine_nodes)
    node.searches = search_node(*node.machine, node.view, node.nics, settings, nodes > 1);
  agreed = agree(machine_nodes);
  survey_hardware(*this);
  nvls_channels = count_nvls_channels(*this);
  channels = count_channels(*this);

  for (const Node& node : machine_nodes) layout.machine_nodes.push_back(lay_out(node, agreed));

  layout.tree_pattern =
      agreed.tree.pattern == Pattern::balanced_tree ? TreePattern::balanced : TreePattern::plain;
  layout.paired_rings =
      settings.release.search.pairs_rings && settings.cross_nic == 2 && agreed.ring.cross_nic != 0;
  layout.p2p_style = settings.release.p2p.style;
  layout.p2p_channels = p2p_channels(*this);
  layout.p2p_channels_per_peer = p2p_channels_per_peer(*this, settings.p2p_max_peers.value_or(ranks));
}

int Communicator::index_in_view(int rank) const {
  const std::vector<ViewGpu>& gpus = node_of(rank).view.gpus();
  const int in_machine = rank - layout.machine_start(layout.node_of(rank));
  return static_cast<int>(std::ranges::find(gpus, in_machine, &ViewGpu::rank) - gpus.begin());
}

Communicator::Node::Filling Communicator::Node::nics_to_fill(const ViewGpu& gpu) const {
  const Rate host_link = view.wire_graph().wires()[gpu.to_cpu.wires.at(0)].rate;
  Filling filling;
  for (const int nic : gpu.own_nics) {
    if (filling.rate >= host_link) break;
    filling = {filling.nics + 1, filling.rate + nics[nic].rate};
  }
  return filling;
}

Bytes Communicator::buffer(Protocol protocol) const {
  if (protocol == Protocol::ll) return settings.ll_buffer;
  if (protocol == Protocol::ll128) return settings.ll128_buffer;
  return settings.buffer.value_or(cpu == CpuVendor::arm ? settings.release.work.arm_buffer : 4_MiB);
}

}  // namespace collsim::inline nccl

// The table of costs: the key, the member and the meaning of each.

#include <algorithm>

#include "model/base/retired_keys.hpp"
#include "model/scenario/cost/profile.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {
namespace {

CostEntry::Ratio fraction(double& value) { return {&value, 0.01, 1}; }
CostEntry::Ratio surcharge(double& value) { return {&value, 0, 4}; }

/// A cost with no sentence shares that of the one before it.
void add_part(std::vector<CostEntry>& all, const std::string& part, std::initializer_list<CostEntry> costs) {
  for (const CostEntry& cost : costs)
    all.push_back(
        {part + "." + cost.key, cost.value, cost.sentence.empty() ? all.back().sentence : cost.sentence});
}

void add_gpu(std::vector<CostEntry>& all, const std::string& part, GpuCosts& gpu) {
  add_part(
      all, part,
      {{"kernel_launch", &gpu.kernel_launch,
        "The calling thread spends this beyond `host.launch`, for the kernel and for each channel."},
       {"launch_per_channel", &gpu.launch_per_channel},
       {"kernel_gap", &gpu.kernel_gap,
        "This passes between one kernel's last step and the next one's first."},
       {"p2p_batch", &gpu.p2p_batch, "Setting up a batch of sends and receives takes this."},
       {"p2p_slice", &gpu.p2p_slice,
        "This replaces `slice` in the send and receive kernel, and for a step with no bytes."},
       {"empty_slice", &gpu.empty_slice},
       {"switch_hop", &gpu.switch_hop, "A hop through the NVSwitch's multicast takes this."},
       {"sm_rate", &gpu.sm_rate, "All warps of one SM copy this together."},
       {"p2p_warp_rate", &gpu.p2p_warp_rate,
        "One warp copies this in sends and receives, in NVLS's local copies, and in its multicast."},
       {"staging_warp_rate", &gpu.staging_warp_rate},
       {"multicast_warp_rate", &gpu.multicast_warp_rate},
       {"memory_copy", &gpu.memory_copy, "A whole GPU copies this within its memory."},
       {"extra_load", surcharge(gpu.extra_load),
        "Each further source or destination lengthens a copy by this share."},
       {"extra_store", surcharge(gpu.extra_store)},
       {"third_child", surcharge(gpu.third_child),
        "A tree's step in Simple is longer by so many copies where a GPU has three children."},
       {"warp_contention", CostEntry::Ratio{&gpu.warp_contention, 0, 0.9},
        "This share of the time of 16 warps in Simple is spent waiting for each other, so fewer are each "
        "faster."},
       {"nvlink_efficiency", fraction(gpu.nvlink_efficiency), "Payload gets this share of NVLink."},
       {"ll_efficiency", fraction(gpu.ll_efficiency), "This share of that remains with LL and with LL128."},
       {"ll128_efficiency", fraction(gpu.ll128_efficiency)},
       {"multicast_efficiency", fraction(gpu.multicast_efficiency),
        "NVLS's payload gets this share of NVLink."}});
  for (std::size_t i = 0; i < protocol_names.size(); ++i) {
    ProtocolCosts& protocol = gpu.protocols[i];
    add_part(all, part + "." + lower_case(protocol_names[i]),
             {{"hop", &protocol.hop, "The next GPU sees a step's data so much later, over NVLink."},
              {"slice", &protocol.slice, "A step takes this besides moving its bytes."},
              {"warp_rate", &protocol.warp_rate, "One warp copies this much payload."}});
  }
}

/// The costs of our own code are those of a GPU, less those that only NCCL has and those whose keys start
/// with a word of `lacks`.
void add_own(std::vector<CostEntry>& all, const std::string& part, GpuCosts& costs,
             std::vector<std::string_view> lacks) {
  lacks.insert(lacks.end(), {"kernel_launch", "launch", "p2p_slice", "switch_hop", "staging", "multicast",
                             "ll_efficiency", "ll128", "third_child", "warp_contention"});
  std::vector<CostEntry> own;
  add_gpu(own, part, costs);
  for (CostEntry& entry : own) {
    const std::string_view key = std::string_view(entry.key).substr(part.size() + 1);
    const auto starts_key = [&](std::string_view word) { return key.starts_with(word); };
    if (std::ranges::none_of(lacks, starts_key)) all.push_back(std::move(entry));
  }
}

void add_network(std::vector<CostEntry>& all, NetworkKind kind, CostProfile& profile) {
  const auto index = static_cast<std::size_t>(kind);
  const std::string part = "network." + std::string(network_kind_names[index]);
  NetworkCosts& network = profile.networks[index];
  add_part(all, part,
           {{"latency", &network.latency, "A message takes this one way, across one switch."},
            {"switch_hop", &network.switch_hop, "Each further switch adds this."},
            {"completion", &network.completion, "A proxy takes this to see a completion and tell its GPU."},
            {"request", &network.request, "Each proxy spends this on a message."},
            {"efficiency", fraction(network.efficiency), "Payload gets this share of the wire."}});
  if (!uses_sockets(kind)) {
    add_part(
        all, part,
        {{"flush", &network.flush, "The flush after a GPUDirect receive takes this."},
         {"message_gap", &network.message_gap, "A NIC spends at least this on a message."},
         {"eager_size", &network.eager_size, "A larger message waits for its receiver; 0 stands for verbs."},
         {"rendezvous", &network.rendezvous, "Such a message waits so long, and adds so much to `request`."},
         {"rendezvous_request", &network.rendezvous_request},
         {"connection_rate", &network.connection_rate, "One connection carries at most this."}});
    return;
  }
  SocketCosts& socket = kind == NetworkKind::tcpx ? profile.tcpx : profile.tcp;
  add_part(all, part,
           {{"send_rate", &socket.send_rate,
             "One thread of a Sapphire Rapids copies this into and out of sockets."},
            {"receive_rate", &socket.receive_rate},
            {"packet", &socket.packet, "A thread also spends this on each packet and on each task."},
            {"task", &socket.task},
            {"wake_up", &socket.wake_up, "A sleeping socket thread takes this to wake."},
            {"time_slice", &socket.time_slice, "A thread with no free core may wait so long."},
            {"stall_chance", CostEntry::Ratio{&socket.stall_chance, 0, 1}, "It waits with this probability."},
            {"sibling", CostEntry::Ratio{&socket.sibling, 0, 1},
             "A thread is so much slower while its core's other thread is busy."},
            {"far_numa", surcharge(socket.far_numa),
             "A thread is so much slower away from its NIC's NUMA node."}});
  if (kind == NetworkKind::tcpx)
    add_part(all, part,
             {{"unpack", surcharge(socket.unpack),
               "Gathering TCPX's fragments costs the GPU so many plain copies."}});
  else
    add_part(all, part,
             {{"streaming", surcharge(socket.streaming),
               "A thread copies so much slower for a tree, a chain or a send than for a closed ring."}});
}

void add_startup(std::vector<CostEntry>& all, StartupCosts& startup) {
  add_part(
      all, "startup",
      {{"unique_id", &startup.unique_id,
        "Making the unique id, loading kernels, allocating and opening each NIC take this."},
       {"load_kernels", &startup.load_kernels},
       {"allocate", &startup.allocate},
       {"open_nic", &startup.open_nic},
       {"root_contact", &startup.root_contact, "The bootstrap root serves one rank in this time."},
       {"latency", &startup.latency,
        "A bootstrap message takes this between nodes, within one, and of the sender."},
       {"local_latency", &startup.local_latency},
       {"message", &startup.message},
       {"rate", &startup.rate, "The bootstrap network carries this."},
       {"address_record", &startup.address_record,
        "Each rank adds this to the three all-gathers of start-up."},
       {"peer_record", &startup.peer_record},
       {"graph_record", &startup.graph_record},
       {"probe_gpu", &startup.probe_gpu, "Probing one GPU or NIC, and one graph search, take this."},
       {"probe_nic", &startup.probe_nic},
       {"search", &startup.search},
       {"start_proxy", &startup.start_proxy, "Starting the proxy, and joining the NVLS group, take this."},
       {"join_multicast", &startup.join_multicast},
       {"connect_local", &startup.connect_local,
        "One end of a connection takes this, within a node and between nodes."},
       {"connect_network", &startup.connect_network}});
}

void add_overlap(std::vector<CostEntry>& all, OverlapCosts& overlap) {
  const auto share = [](double& value) { return CostEntry::Ratio{&value, 0, 1}; };
  add_part(all, "overlap",
           {{"sms_per_channel", share(overlap.sms_per_channel),
             "In a workload, a channel keeps compute off so many SMs."},
            {"fixed_tiles", share(overlap.fixed_tiles),
             "A kernel with one block for each SM cannot pass this share of a block's work to the others."},
            {"memory_bound", share(overlap.memory_bound),
             "This share of compute slows with the memory bandwidth that channels take."},
            {"channel_slowdown", share(overlap.channel_slowdown),
             "A channel's copies take longer by this share beside compute."}});
}

std::vector<CostEntry> list_costs(CostProfile& profile) {
  std::vector<CostEntry> all;
  for (std::size_t i = 0; i < profile.gpus.size(); ++i)
    add_gpu(all, "gpu." + std::string(generation_names[i]), profile.gpus[i]);
  add_own(all, "own.kernels", profile.own_kernels, {});
  add_own(all, "own.threads", profile.own_threads, {"ll.slice", "ll.warp_rate"});
  add_part(all, "pcie",
           {{"hop", &profile.pcie.hop, "A hop over PCIe takes this beyond one over NVLink."},
            {"host_access", &profile.pcie.host_access, "Polling host memory adds this."},
            {"channel_read_rate", &profile.pcie.channel_read_rate,
             "One channel reads or writes at most this over PCIe."},
            {"channel_write_rate", &profile.pcie.channel_write_rate},
            {"efficiency", fraction(profile.pcie.efficiency),
             "Payload gets this share of a link, and of a root port that forwards."},
            {"root_complex_efficiency", fraction(profile.pcie.root_complex_efficiency)},
            {"ll_efficiency", fraction(profile.pcie.ll_efficiency), "This share of that remains with LL."},
            {"host_access_efficiency", fraction(profile.pcie.host_access_efficiency),
             "With the other protocols, this share remains when a GPU reads or writes host memory."},
            {"read_requests", surcharge(profile.pcie.read_requests),
             "A GPU sends so many bytes of requests for each byte that it reads from host memory."},
            {"amd_forwarding_gain", surcharge(profile.pcie.amd_forwarding_gain),
             "An AMD CPU forwards a GPU's stores so much faster, up to `efficiency`."}});
  add_part(
      all, "host",
      {{"launch", &profile.host.launch, "The calling thread spends this on one call on one GPU."},
       {"launch_per_message", &profile.host.launch_per_message,
        "It spends this more on each send or receive, and on each network connection."},
       {"launch_per_connection", &profile.host.launch_per_connection},
       {"launch_per_peer", &profile.host.launch_per_peer,
        "From NCCL 2.28 this replaces `launch_per_message` in all-to-all, gather and scatter."},
       {"graph_node", &profile.host.graph_node, "Launching a CUDA graph takes this for each call in it."},
       {"graph_callback", &profile.host.graph_callback,
        "In a graph, a host callback takes this for each call that needs a proxy."},
       {"work_fetch", &profile.host.work_fetch,
        "A kernel takes this to read its work from host memory before NCCL 2.22, and before 2.13 each block "
        "does in turn."},
       {"wait", &profile.host.wait, "The wait that ends the timed loop takes this."},
       {"p2p_setup", &profile.host.p2p_setup, "RDMA proxies take this to start a call's sends and receives."},
       {"proxy_flags", &profile.host.proxy_flags,
        "A step in Simple spends this on the flags that it shares with a proxy, which lie in host memory."},
       {"c2c_proxy_flags", &profile.host.c2c_proxy_flags, "The same, where C2C joins a GPU to its CPU."},
       {"flag_check_rate", &profile.host.flag_check_rate, "A proxy scans LL lines at this rate."},
       {"c2c_efficiency", fraction(profile.host.c2c_efficiency),
        "Payload gets this share of a C2C link, a link between CPUs, and host memory."},
       {"cpu_link_efficiency", fraction(profile.host.cpu_link_efficiency)},
       {"memory_efficiency", fraction(profile.host.memory_efficiency)},
       {"far_socket_efficiency", fraction(profile.host.far_socket_efficiency),
        "Of a link between sockets, this share of that remains for a GPU's own loads and stores."}});
  for (std::size_t i = 0; i < profile.networks.size(); ++i) {
    add_network(all, static_cast<NetworkKind>(i), profile);
  }
  add_part(all, "fabric",
           {{"spray_efficiency", fraction(profile.fabric.spray_efficiency),
             "Links between switches deliver this share if adaptive routing sprays packets over them."},
            {"pause_efficiency", fraction(profile.fabric.pause_efficiency),
             "With RoCE's PFC, one such link delivers this share while flows collide on it."},
            {"jitter", &profile.fabric.jitter,
             "Each doubling of a job past 64 nodes adds this to a network hop, which waits for the latest "
             "rank."}});
  add_startup(all, profile.startup);
  add_part(
      all, "sharp",
      {{"latency", &profile.sharp.latency, "Reducing in the switches adds this to the network's `latency`."},
       {"efficiency", fraction(profile.sharp.efficiency), "This share of the wire's efficiency remains."}});
  add_overlap(all, profile.overlap);
  DeepEpCosts& deepep = profile.deepep;
  add_part(
      all, "deepep",
      {{"nvlink_efficiency", fraction(deepep.nvlink_efficiency),
        "The queues of DeepEP's normal kernels keep this share of the GPU's `nvlink_efficiency`."},
       {"nic_efficiency", fraction(deepep.nic_efficiency),
        "A GPU's own writes of tokens keep this share of the network's `efficiency`."},
       {"low_latency_kernel", &deepep.low_latency_kernel,
        "A low-latency kernel takes this besides its transfers, to count, cast, synchronise and pack."}});
  return all;
}

KeyType type_of(const CostEntry& cost) {
  if (const auto* ratio = std::get_if<CostEntry::Ratio>(&cost.value))
    return real_number(ratio->least, ratio->most);
  if (std::holds_alternative<Rate*>(cost.value)) return data_rate();
  if (std::holds_alternative<Bytes*>(cost.value)) return byte_size();
  return time_span(Time::from_seconds(cost.key == "startup.load_kernels" ? 1000 : 1));
}

/// `path` leads to a map of costs, as "gpu.hopper" does.
std::string describe_part(const std::vector<std::string_view>& path) {
  if (path.size() == 3) return "Each protocol has its own `hop`, `slice` and `warp_rate`.";
  if (path[0] == "own")
    return "The code of `sim validate` has most of a GPU's costs, with values of its own.";
  if (path.size() == 1) return "These are the costs of that part.";
  if (path[0] == "gpu")
    return "Each generation has the same keys; their compute capabilities are below 8, 8.0, 9, 10 and 11, "
           "and for `rtx` 8.6 to 8.9 and 12.";
  return "Each kind has the keys of `infiniband`, but `tcp` and `tcpx` have its first five and those of "
         "`tcp`.";
}

KeyType nest_costs() {
  KeyType root = map_of({}).called("costs");
  CostProfile profile;
  for (const CostEntry& cost : list_costs(profile)) {
    const std::vector<std::string_view> words = split(cost.key, '.');
    KeyType* map = &root;
    for (auto word = words.begin(); word + 1 != words.end(); ++word) {
      if (map->find(*word) == nullptr)
        map->keys.push_back({std::string(*word), map_of({}), describe_part({words.begin(), word + 1})});
      map = &std::ranges::find(map->keys, *word, &Key::name)->type;
    }
    map->keys.push_back({std::string(words.back()), type_of(cost), std::string(cost.sentence)});
  }
  constexpr std::string_view fair_links = "links are shared fairly";
  root.keys.push_back(
      retired_key("channels", map_of({retired_key("lockstep", real_number(0, 1), fair_links)}), fair_links));
  return root;
}

}  // namespace

const KeyType& cost_keys() {
  static const KeyType keys = nest_costs();
  return keys;
}

std::vector<CostEntry> CostProfile::entries() { return list_costs(*this); }

}  // namespace collsim::inline scenario

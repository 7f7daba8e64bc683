#include "model/scenario/cost/profile.hpp"

#include <algorithm>

#include "model/base/builtin.hpp"
#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/nccl/release.hpp"

namespace collsim::inline scenario {
namespace {

constexpr int profile_format = 1;
/// Each GpuClass, and then one more.
constexpr std::array<std::string_view, 5> generation_names{"volta", "ampere", "hopper", "blackwell", "rtx"};

std::size_t generation_index(int compute_capability) {
  // Chips made for graphics have less of an SM, and a shorter way to it, than their data-centre peers.
  const bool rtx = (compute_capability > 80 && compute_capability < 90) || compute_capability >= 120;
  return rtx ? generation_names.size() - 1 : static_cast<std::size_t>(gpu_class(compute_capability));
}

CostEntry::Ratio fraction(double& value) { return {&value, 0.01, 1}; }
CostEntry::Ratio surcharge(double& value) { return {&value, 0, 4}; }

void add_part(std::vector<CostEntry>& all, const std::string& part, std::initializer_list<CostEntry> costs) {
  for (const CostEntry& cost : costs) all.push_back({part + "." + cost.key, cost.value});
}

void add_gpu(std::vector<CostEntry>& all, const std::string& part, GpuCosts& gpu) {
  add_part(all, part,
           {{"kernel_launch", &gpu.kernel_launch},
            {"launch_per_channel", &gpu.launch_per_channel},
            {"kernel_gap", &gpu.kernel_gap},
            {"p2p_batch", &gpu.p2p_batch},
            {"p2p_slice", &gpu.p2p_slice},
            {"empty_slice", &gpu.empty_slice},
            {"switch_hop", &gpu.switch_hop},
            {"sm_rate", &gpu.sm_rate},
            {"p2p_warp_rate", &gpu.p2p_warp_rate},
            {"staging_warp_rate", &gpu.staging_warp_rate},
            {"multicast_warp_rate", &gpu.multicast_warp_rate},
            {"memory_copy", &gpu.memory_copy},
            {"extra_load", surcharge(gpu.extra_load)},
            {"extra_store", surcharge(gpu.extra_store)},
            {"nvlink_efficiency", fraction(gpu.nvlink_efficiency)},
            {"ll_efficiency", fraction(gpu.ll_efficiency)},
            {"ll128_efficiency", fraction(gpu.ll128_efficiency)},
            {"multicast_efficiency", fraction(gpu.multicast_efficiency)}});
  for (std::size_t i = 0; i < protocol_names.size(); ++i) {
    ProtocolCosts& protocol = gpu.protocols[i];
    add_part(all, part + "." + lower_case(protocol_names[i]),
             {{"hop", &protocol.hop}, {"slice", &protocol.slice}, {"warp_rate", &protocol.warp_rate}});
  }
}

/// The costs of our own code are those of a GPU, less those that only NCCL has and those whose keys start
/// with a word of `lacks`.
void add_own(std::vector<CostEntry>& all, const std::string& part, GpuCosts& costs,
             std::vector<std::string_view> lacks) {
  lacks.insert(lacks.end(), {"kernel_launch", "launch", "p2p_slice", "switch_hop", "staging", "multicast",
                             "ll_efficiency", "ll128"});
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
           {{"latency", &network.latency},
            {"switch_hop", &network.switch_hop},
            {"completion", &network.completion},
            {"request", &network.request},
            {"efficiency", fraction(network.efficiency)}});
  if (!uses_sockets(kind)) {
    add_part(all, part,
             {{"flush", &network.flush},
              {"message_gap", &network.message_gap},
              {"eager_size", &network.eager_size},
              {"rendezvous", &network.rendezvous},
              {"rendezvous_request", &network.rendezvous_request},
              {"connection_rate", &network.connection_rate}});
    return;
  }
  SocketCosts& socket = kind == NetworkKind::tcpx ? profile.tcpx : profile.tcp;
  add_part(all, part,
           {{"send_rate", &socket.send_rate},
            {"receive_rate", &socket.receive_rate},
            {"packet", &socket.packet},
            {"task", &socket.task},
            {"wake_up", &socket.wake_up},
            {"time_slice", &socket.time_slice},
            {"stall_chance", CostEntry::Ratio{&socket.stall_chance, 0, 1}},
            {"sibling", CostEntry::Ratio{&socket.sibling, 0, 1}},
            {"far_numa", surcharge(socket.far_numa)}});
  if (kind == NetworkKind::tcpx) add_part(all, part, {{"unpack", surcharge(socket.unpack)}});
}

void add_startup(std::vector<CostEntry>& all, StartupCosts& startup) {
  add_part(all, "startup",
           {{"unique_id", &startup.unique_id},
            {"load_kernels", &startup.load_kernels},
            {"allocate", &startup.allocate},
            {"open_nic", &startup.open_nic},
            {"root_contact", &startup.root_contact},
            {"latency", &startup.latency},
            {"local_latency", &startup.local_latency},
            {"message", &startup.message},
            {"rate", &startup.rate},
            {"address_record", &startup.address_record},
            {"peer_record", &startup.peer_record},
            {"graph_record", &startup.graph_record},
            {"probe_gpu", &startup.probe_gpu},
            {"probe_nic", &startup.probe_nic},
            {"search", &startup.search},
            {"start_proxy", &startup.start_proxy},
            {"join_multicast", &startup.join_multicast},
            {"connect_local", &startup.connect_local},
            {"connect_network", &startup.connect_network}});
}

void assign(const CostEntry& entry, const Value& value) {
  if (const auto* time = std::get_if<Time*>(&entry.value)) {
    **time = value.as_time();
    const Time most = Time::from_seconds(entry.key == "startup.load_kernels" ? 1000 : 1);
    if (**time > most) value.expected("a time of at most " + to_string(most));
  } else if (const auto* rate = std::get_if<Rate*>(&entry.value)) {
    **rate = value.as_rate();
  } else if (const auto* size = std::get_if<Bytes*>(&entry.value)) {
    **size = value.as_bytes();
  } else {
    const auto& ratio = std::get<CostEntry::Ratio>(entry.value);
    *ratio.value = value.as_number(ratio.least, ratio.most);
  }
}

/// `entries` are those whose keys start with the `prefix` characters that lead to `costs`.
void apply_level(std::span<const CostEntry> entries, std::size_t prefix, const Value& costs) {
  const auto next_word = [&](const CostEntry& entry) {
    const std::string_view rest = std::string_view(entry.key).substr(prefix);
    return rest.substr(0, rest.find('.'));
  };
  std::vector<std::string_view> words;
  for (const CostEntry& entry : entries) {
    if (words.empty() || words.back() != next_word(entry)) words.push_back(next_word(entry));
  }
  costs.allow_keys(words);
  for (const Value& value : costs.entries()) {
    const auto named = [&](const CostEntry& entry) { return next_word(entry) == value.key(); };
    const auto first = std::ranges::find_if(entries, named);
    if (first->key.size() == prefix + value.key().size()) {
      assign(*first, value);
    } else {
      apply_level({first, std::find_if_not(first, entries.end(), named)}, prefix + value.key().size() + 1,
                  value);
    }
  }
}

/// In the order of their names, so that fitted.yaml replaces estimates.yaml.
CostProfile read_builtin_costs() {
  CostProfile profile;
  for (const BuiltinFile& file : builtin_files()) {
    if (file.name.starts_with("costs/")) profile.apply_file(parse_yaml(file.text, std::string(file.name)));
  }
  return profile;
}

}  // namespace

CostProfile CostProfile::builtin() {
  static const CostProfile defaults = read_builtin_costs();
  return defaults;
}

std::string_view gpu_generation(int compute_capability) {
  return generation_names[generation_index(compute_capability)];
}

const GpuCosts& CostProfile::gpu(int compute_capability) const {
  return gpus[generation_index(compute_capability)];
}

std::vector<CostEntry> CostProfile::entries() {
  std::vector<CostEntry> all;
  for (std::size_t i = 0; i < gpus.size(); ++i)
    add_gpu(all, "gpu." + std::string(generation_names[i]), gpus[i]);
  add_own(all, "own.kernels", own_kernels, {});
  add_own(all, "own.threads", own_threads, {"ll.slice", "ll.warp_rate"});
  add_part(all, "channels", {{"lockstep", CostEntry::Ratio{&channels.lockstep, 0, 1}}});
  add_part(all, "pcie",
           {{"hop", &pcie.hop},
            {"host_access", &pcie.host_access},
            {"channel_read_rate", &pcie.channel_read_rate},
            {"channel_write_rate", &pcie.channel_write_rate},
            {"efficiency", fraction(pcie.efficiency)},
            {"root_complex_efficiency", fraction(pcie.root_complex_efficiency)},
            {"ll_efficiency", fraction(pcie.ll_efficiency)}});
  add_part(all, "host",
           {{"launch", &host.launch},
            {"launch_per_message", &host.launch_per_message},
            {"launch_per_connection", &host.launch_per_connection},
            {"wait", &host.wait},
            {"p2p_setup", &host.p2p_setup},
            {"flag_check_rate", &host.flag_check_rate},
            {"c2c_efficiency", fraction(host.c2c_efficiency)},
            {"cpu_link_efficiency", fraction(host.cpu_link_efficiency)},
            {"memory_efficiency", fraction(host.memory_efficiency)}});
  for (std::size_t i = 0; i < networks.size(); ++i) {
    add_network(all, static_cast<NetworkKind>(i), *this);
  }
  add_startup(all, startup);
  add_part(all, "sharp", {{"latency", &sharp.latency}, {"efficiency", fraction(sharp.efficiency)}});
  return all;
}

void CostProfile::apply(const Value& costs) {
  if (!costs.is_null()) apply_level(entries(), 0, costs);
}

void CostProfile::apply_file(const Value& document) {
  check_format(document, profile_format);
  document.allow_keys({"format", "hardware", "fit", "costs"});
  apply(document.at("costs"));
}

}  // namespace collsim::inline scenario

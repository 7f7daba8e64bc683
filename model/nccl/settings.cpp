#include "model/nccl/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "model/nccl/choice.hpp"
#include "model/nccl/env_value.hpp"

namespace collsim {
namespace {

using V = const EnvValue&;

void read_thresholds(Settings& settings, V value) {
  std::istringstream numbers(value.text());
  for (std::optional<Bytes>& threshold : settings.thread_thresholds) {
    int number = 0;
    if (!(numbers >> number))
      return value.warn("NCCL takes six integers, and keeps its default for the missing");
    if (number >= 0) threshold = Bytes(number);
  }
}

void read_net(Settings& settings, V value) {
  if (lower_case(value.text()) == "socket") {
    settings.force_sockets = settings.net_is_socket = true;
  } else {
    value.warn("only \"Socket\" is modelled; topology.network.kind decides which other transport runs");
  }
}

void read_ib_disable(Settings& settings, V value) {
  if (value.integer().value_or(0) != 0) settings.force_sockets = true;
}

void read_merge_level(Settings& settings, V value) {
  if (value.text() != "PORT") value.level(settings.merge_level);
}

void read_nic_policy(Settings& settings, V value) {
  constexpr int all = 1024;
  const std::string policy = lower_case(value.text());
  int most = 0;
  if (policy == "all") {
    settings.nics_per_gpu = all;
  } else if (policy.starts_with("max:") && std::istringstream(policy.substr(4)) >> most && most > 0) {
    settings.nics_per_gpu = most;
  } else if (policy != "auto") {
    value.warn(fmt::format("NCCL ignores {}: it takes AUTO, ALL or MAX:k", quote(value.text())));
  }
}

void read_net_overhead(Settings& settings, V value) {
  std::optional<int> nanoseconds;
  value.count(nanoseconds, 0, 1'000'000'000);
  if (nanoseconds) settings.net_overhead = Time::from_us(*nanoseconds / 1e3);
}

void read_p2p_chunk(Settings& settings, V value) {
  if (value.integer().value_or(0) != 0) value.size(settings.p2p_chunk, 512_B);
}

void read_socket_buffer(std::optional<Bytes>& buffer, V value) {
  if (value.integer().value_or(-1) < 0) return;
  value.size(buffer, 4_KiB);
  value.warn(
      "Linux caps this at net.core.wmem_max or rmem_max, often 208 KiB; network.window states such a cap");
}

void read_tcpxo_flows(Settings& settings, V value) {
  const std::int64_t flows = value.integer().value_or(settings.tcpxo_flows);
  if (flows < 1 || flows > 8) return value.warn("TCPXO takes 1 to 8, and keeps its default of 2");
  settings.tcpxo_flows = static_cast<int>(flows);
}

void read_tuner(Settings& /*settings*/, V value) {
  if (lower_case(value.text()) == "none") return;
  value.warn("a tuner plugin's choices cannot be seen from here, so NCCL's own are used");
}

struct Variable {
  std::string_view name;
  int since;  // the minor number of the first release that has it
  void (*read)(Settings&, V);
};

// Every variable that is modelled. Of two that set one member, the later wins. A buffer must give each of its
// slots one grain of its protocol.
// clang-format off
constexpr auto variables = std::to_array<Variable>({
    {"NCCL_ALGO",                     12, [](Settings& s, V v) { s.algorithms = v.lists(Names(algorithm_names).first(7)); }},
    {"NCCL_PROTO",                    12, [](Settings& s, V v) { s.protocols = v.lists(protocol_names); }},
    {"NCCL_NVLS_ENABLE",              17, [](Settings& s, V v) { v.flag(s.nvls_enable); }},
    {"NCCL_PAT_ENABLE",               23, [](Settings& s, V v) { v.flag(s.pat_enable); }},
    {"NCCL_COLLNET_ENABLE",           12, [](Settings& s, V v) { v.flag(s.collnet_enable); }},
    {"NCCL_COLLNET_NODE_THRESHOLD",   12, [](Settings& s, V v) { v.count(s.collnet_node_threshold, 0, 1 << 30); }},
    {"NCCL_LL128_C2C",                27, [](Settings& s, V v) { v.flag(s.ll128_c2c); }},
    {"NCCL_NET_OVERHEAD",             18, read_net_overhead},
    {"NCCL_TUNER_PLUGIN",             19, read_tuner},

    {"NCCL_MIN_NRINGS",               12, [](Settings& s, V v) { v.count(s.min_channels, 0, s.release.work.most_channels); }},
    {"NCCL_MAX_NRINGS",               12, [](Settings& s, V v) { v.count(s.max_channels, 1, s.release.work.most_channels); }},
    {"NCCL_MIN_NCHANNELS",            12, [](Settings& s, V v) { v.count(s.min_channels, 0, s.release.work.most_channels); }},
    {"NCCL_MAX_NCHANNELS",            12, [](Settings& s, V v) { v.count(s.max_channels, 1, s.release.work.most_channels); }},
    {"NCCL_MIN_CTAS",                 17, [](Settings& s, V v) { v.count(s.min_ctas, 1, s.release.work.most_channels); }},
    {"NCCL_MAX_CTAS",                 17, [](Settings& s, V v) { v.count(s.max_ctas, 1, s.release.work.most_channels); }},
    {"NCCL_NVLS_NCHANNELS",           17, [](Settings& s, V v) { v.count(s.nvls_channels, 1, s.release.work.most_channels); }},
    {"NCCL_UNPACK_DOUBLE_NCHANNELS",  19, [](Settings& s, V v) { v.flag(s.unpack_double_channels); }},
    {"NCCL_NTHREADS",                 12, [](Settings& s, V v) { v.threads(s.threads, 64, 512); }},
    {"NCCL_LL128_NTHREADS",           12, [](Settings& s, V v) { v.threads(s.ll128_threads, 160, 640); }},
    {"NCCL_THREAD_THRESHOLDS",        12, read_thresholds},

    {"NCCL_BUFFSIZE",                 12, [](Settings& s, V v) { v.size(s.buffer, 4_KiB); }},
    {"NCCL_LL_BUFFSIZE",              12, [](Settings& s, V v) { v.size(s.ll_buffer, 256_B); }},
    {"NCCL_LL128_BUFFSIZE",           12, [](Settings& s, V v) { v.size(s.ll128_buffer, 16_KiB); }},
    {"NCCL_NVLS_CHUNKSIZE",           21, [](Settings& s, V v) { v.size(s.nvls_chunk, 512_B); }},
    {"NCCL_NVLSTREE_MAX_CHUNKSIZE",   21, [](Settings& s, V v) { v.size(s.nvls_tree_max_chunk, 512_B); }},

    {"NCCL_P2P_DISABLE",              12, [](Settings& s, V v) { v.flag(s.p2p_disable); }},
    {"NCCL_SHM_DISABLE",              12, [](Settings& s, V v) { v.flag(s.shm_disable); }},
    {"NCCL_NVB_DISABLE",              12, [](Settings& s, V v) { v.flag(s.nvb_disable); }},
    {"NCCL_PXN_DISABLE",              12, [](Settings& s, V v) { v.flag(s.pxn_disable); }},
    {"NCCL_NET_DISABLE_INTRA",        14, [](Settings& s, V v) { v.flag(s.net_disable_intra); }},
    {"NCCL_MNNVL_ENABLE",             20, [](Settings& s, V v) { v.flag(s.mnnvl_enable); }},
    {"NCCL_P2P_LEVEL",                12, [](Settings& s, V v) { v.level(s.p2p_level); }},
    {"NCCL_P2P_READ_ENABLE",          12, [](Settings& s, V v) { v.flag(s.p2p_read); }},

    {"NCCL_NET",                      12, read_net},
    {"NCCL_IB_DISABLE",               12, read_ib_disable},
    {"NCCL_IB_HCA",                   12, [](Settings& s, V v) { s.ib_hca = v.text(); }},
    {"NCCL_IB_MERGE_NICS",            20, [](Settings& s, V v) { v.flag(s.ib_merge_nics); }},
    {"NCCL_IB_QPS_PER_CONNECTION",    12, [](Settings& s, V v) { v.count(s.ib_queue_pairs, 1, 128); }},
    {"NCCL_IB_SPLIT_DATA_ON_QPS",     18, [](Settings& s, V v) { v.flag(s.ib_split_data); }},
    {"NCCL_NET_MERGE_LEVEL",          24, read_merge_level},
    {"NCCL_NETDEVS_POLICY",           28, read_nic_policy},
    {"NCCL_CROSS_NIC",                12, [](Settings& s, V v) { v.count(s.cross_nic, 0, 2); }},
    {"NCCL_NET_GDR_LEVEL",            12, [](Settings& s, V v) { v.level(s.gdr_level); }},
    {"NCCL_NET_GDR_READ",             12, [](Settings& s, V v) { v.flag(s.gdr_read); }},
    {"NCCL_NET_GDR_C2C",              26, [](Settings& s, V v) { v.flag(s.gdr_c2c); }},
    {"NCCL_PXN_C2C",                  27, [](Settings& s, V v) { v.flag(s.pxn_c2c); }},
    {"NCCL_NET_FORCE_FLUSH",          16, [](Settings& s, V v) { v.flag(s.force_flush); }},

    {"NCCL_SOCKET_NTHREADS",          12, [](Settings& s, V v) { v.count(s.socket_threads, 0, 1 << 20); }},
    {"NCCL_NSOCKS_PERTHREAD",         12, [](Settings& s, V v) { v.count(s.sockets_per_thread, 0, 1 << 20); }},
    {"NCCL_SOCKET_MIN_TASKSIZE",      27, [](Settings& s, V v) { v.size(s.socket_min_task, 1_B); }},
    {"NCCL_SOCKET_INLINE",            27, [](Settings& s, V v) { v.size(s.socket_inline, 0_B); }},
    {"NCCL_SOCKET_SNDBUF",            27, [](Settings& s, V v) { read_socket_buffer(s.socket_send_buffer, v); }},
    {"NCCL_SOCKET_RCVBUF",            27, [](Settings& s, V v) { read_socket_buffer(s.socket_receive_buffer, v); }},
    {"NCCL_SOCKET_IFNAME",            12, [](Settings& s, V v) { s.socket_interfaces = v.text(); }},
    {"NCCL_IGNORE_CPU_AFFINITY",      12, [](Settings& s, V v) { v.flag(s.ignore_cpu_affinity); }},
    {"NCCL_DYNAMIC_CHUNK_SIZE",       12, [](Settings& s, V v) { v.size(s.tcpx_piece, 4_KiB); }},
    {"NCCL_FASTRAK_NUM_FLOWS",        12, read_tcpxo_flows},

    {"NCCL_MIN_P2P_NCHANNELS",        12, [](Settings& s, V v) { v.count(s.min_p2p_channels, 1, s.release.work.most_channels); }},
    {"NCCL_MAX_P2P_NCHANNELS",        12, [](Settings& s, V v) { v.count(s.max_p2p_channels, 1, s.release.work.most_channels); }},
    {"NCCL_NCHANNELS_PER_NET_PEER",   12, [](Settings& s, V v) { v.count(s.channels_per_net_peer, 1, s.release.work.most_channels); }},
    {"NCCL_P2P_PER_CHANNEL_NET_BW",   29, [](Settings& s, V v) { v.count(s.p2p_per_channel_net_gigabytes, 1, 10'000); }},
    {"NCCL_P2P_MAX_PEERS",            30, [](Settings& s, V v) { v.count(s.p2p_max_peers, 1, 1 << 30); }},
    {"NCCL_P2P_NET_CHUNKSIZE",        14, [](Settings& s, V v) { v.size(s.p2p_net_chunk, 512_B); }},
    {"NCCL_P2P_PCI_CHUNKSIZE",        16, [](Settings& s, V v) { v.size(s.p2p_pci_chunk, 512_B); }},
    {"NCCL_P2P_NVL_CHUNKSIZE",        16, [](Settings& s, V v) { v.size(s.p2p_nvl_chunk, 512_B); }},
    {"NCCL_CHUNK_SIZE",               12, read_p2p_chunk},
    {"NCCL_P2P_LL_THRESHOLD",         14, [](Settings& s, V v) { v.size(s.p2p_ll_threshold, 0_B); }},
    {"NCCL_ALLOC_P2P_NET_LL_BUFFERS", 14, [](Settings& s, V v) { v.flag(s.p2p_net_ll); }},
    {"NCCL_P2P_PXN_LEVEL",            12, [](Settings& s, V v) { v.count(s.p2p_pxn_level, 0, 2); }},
});
// clang-format on

/// Logging, error handling and set-up.
constexpr auto untimed_variables = std::to_array<std::string_view>(
    {"NCCL_DEBUG", "NCCL_DEBUG_SUBSYS", "NCCL_DEBUG_FILE", "NCCL_TOPO_DUMP_FILE", "NCCL_TOPO_DUMP_FILE_RANK",
     "NCCL_GRAPH_DUMP_FILE", "NCCL_GRAPH_DUMP_FILE_RANK", "NCCL_SET_THREAD_NAME", "NCCL_RUNTIME_CONNECT",
     "NCCL_IB_TIMEOUT", "NCCL_IB_RETRY_CNT", "NCCL_IB_GID_INDEX", "NCCL_IB_PKEY", "NCCL_SOCKET_FAMILY",
     "NCCL_COMM_ID", "NCCL_RAS_ENABLE", "NCCL_ASYNC_ERROR_HANDLING", "NCCL_BLOCKING_WAIT", "NCCL_VERSION"});

/// Real variables that can change timing. Knowing them keeps them from being taken for slips.
constexpr auto unmodelled_variables = std::to_array<std::string_view>({"NCCL_IB_ADAPTIVE_ROUTING",
                                                                       "NCCL_IB_AR_THRESHOLD",
                                                                       "NCCL_IB_TC",
                                                                       "NCCL_IB_SL",
                                                                       "NCCL_IB_PCI_RELAXED_ORDERING",
                                                                       "NCCL_NET_FORCE_MERGE",
                                                                       "NCCL_NET_PLUGIN",
                                                                       "NCCL_NET_SHARED_BUFFERS",
                                                                       "NCCL_NET_SHARED_COMMS",
                                                                       "NCCL_CUMEM_ENABLE",
                                                                       "NCCL_LOCAL_REGISTER",
                                                                       "NCCL_GRAPH_REGISTER",
                                                                       "NCCL_WIN_ENABLE",
                                                                       "NCCL_CTA_POLICY",
                                                                       "NCCL_TOPO_FILE",
                                                                       "NCCL_GRAPH_FILE",
                                                                       "NCCL_CONF_FILE",
                                                                       "NCCL_PROXY_CPUSET",
                                                                       "NCCL_GPUDIRECTTCPX_TX_BINDINGS",
                                                                       "NCCL_GPUDIRECTTCPX_RX_BINDINGS"});

std::string why_unused(const std::string& name) {
  if (std::ranges::count(untimed_variables, name) > 0) return "does not change the time of a call";
  std::vector<std::string_view> known(untimed_variables.begin(), untimed_variables.end());
  known.insert(known.end(), unmodelled_variables.begin(), unmodelled_variables.end());
  for (const Variable& variable : variables) known.push_back(variable.name);
  const auto nearest = nearest_name(lower_case(name).starts_with("nccl_") ? name : "NCCL_" + name, known);
  const std::string hint = nearest && *nearest != name ? fmt::format("; did you mean {}?", *nearest) : "";
  return "is not modelled, and has no effect here" + hint;
}

Release read_release(const Value& value, Warnings& warnings) {
  const auto version = parse_version(value.as_text());
  if (!version) value.expected("an NCCL version, such as \"2.27.3\"");
  const Version known = nearest_known(*version);
  if (known != *version) {
    warnings.add(value.where(), fmt::format("NCCL {} is not a known release, so the rules of {} are used",
                                            to_string(*version), to_string(known)));
  }
  return release_rules(known);
}

void read_environment(const Value& env, Settings& settings, Warnings& warnings) {
  for (const Value& entry : env.entries()) {
    if (std::ranges::count(variables, entry.key(), &Variable::name) == 0) {
      warnings.add(entry.where(), why_unused(entry.key()));
    }
  }
  for (const Variable& variable : variables) {
    const Value* entry = env.find(variable.name);
    if (entry == nullptr || entry->is_null() || entry->as_text().empty()) continue;
    const EnvValue value(*entry, settings.release, warnings);
    if (settings.release.version.minor < variable.since) {
      value.warn(fmt::format("came with NCCL 2.{}, so {} ignores it", variable.since,
                             to_string(settings.release.version)));
    } else {
      variable.read(settings, value);
      settings.given.emplace(variable.name, *entry);
    }
  }
}

}  // namespace

Location Settings::where(std::string_view variable) const {
  const auto found = given.find(variable);
  return found == given.end() ? Location{} : found->second.where();
}

Settings read_settings(const Value& nccl, Warnings& warnings) {
  Settings settings;
  nccl.allow_keys({"version", "env"});
  const Value* version = nccl.find("version");
  if (version != nullptr && !version->is_null()) settings.release = read_release(*version, warnings);
  if (const Value* env = nccl.find("env")) read_environment(*env, settings, warnings);
  return settings;
}

}  // namespace collsim

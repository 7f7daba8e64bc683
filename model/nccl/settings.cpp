#include "model/nccl/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "model/nccl/choice.hpp"
#include "model/nccl/env_value.hpp"
#include "model/nccl/keys.hpp"

namespace collsim::inline nccl {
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

/// As envConfigOverride in init.cc, after NCCL_MIN_CTAS.
void read_max_ctas(Settings& settings, V value) {
  if (value.is_ignored_below_one({2, 25})) return;
  if (value.integer().value_or(0) < 1)
    value.fail("before NCCL 2.25, a value below 1 leaves no channel to run on");
  value.count(settings.max_ctas, 1, settings.release.work.most_channels);
  if (settings.min_ctas <= settings.max_ctas) return;
  if (settings.release.version < Version{2, 18}) value.fail("NCCL 2.17 refuses a value below NCCL_MIN_CTAS");
  value.warn(fmt::format("is below NCCL_MIN_CTAS, so NCCL sets both to {}", settings.max_ctas));
  settings.min_ctas = settings.max_ctas;
}

void read_net(Settings& settings, V value) {
  if (lower_case(value.text()) == "socket") {
    settings.net_is_socket = true;
  } else {
    value.warn("only \"Socket\" is modelled; topology.network.kind decides which other transport runs");
  }
}

void read_net_plugin(Settings& settings, V value) {
  settings.no_net_plugin = lower_case(value.text()) == "none";
  if (!settings.no_net_plugin)
    value.warn("only \"none\" is modelled; topology.network.plugin decides which plugin is loaded");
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

/// What came with this series or before it counts as always there.
constexpr Version oldest_series{2, 12};

struct Variable {
  std::string_view name;
  Version since;  // the first release that reads it
  void (*read)(Settings&, V);
  std::string_view topic;  // for the reference page: of this variable, and of those after it that have none
};

// Every variable that is modelled. Of two that set one member, the later wins. A buffer must give each of its
// slots one grain of its protocol.
// clang-format off
constexpr auto variables = std::to_array<Variable>({
    {"NCCL_ALGO",                     {2, 12}, [](Settings& s, V v) { s.algorithms = v.lists(Names(algorithm_names).first(7)); },
     "These steer the choice of algorithm and protocol."},
    {"NCCL_PROTO",                    {2, 12}, [](Settings& s, V v) { s.protocols = v.lists(protocol_names); }},
    {"NCCL_NVLS_ENABLE",              {2, 17}, [](Settings& s, V v) { v.flag(s.nvls_enable); }},
    {"NCCL_PAT_ENABLE",               {2, 23}, [](Settings& s, V v) { v.flag(s.pat_enable); }},
    {"NCCL_COLLNET_ENABLE",           {2, 12}, [](Settings& s, V v) { v.flag_of_one(s.collnet_enable); }},
    {"NCCL_COLLNET_NODE_THRESHOLD",   {2, 12}, [](Settings& s, V v) { v.count(s.collnet_node_threshold, 0, 1 << 30); }},
    {"NCCL_LL128_C2C",                {2, 27}, [](Settings& s, V v) { v.flag(s.ll128_c2c); }},
    {"NCCL_NET_OVERHEAD",             {2, 18}, read_net_overhead},
    {"NCCL_TUNER_PLUGIN",             {2, 19}, [](Settings& s, V v) { s.tuner_library = v.text(); }},
    {"NCCL_TUNER_CONFIG_FILE",        {2, 19}, [](Settings&, V) {}},  // read_stated_tuner finds it in `given`

    {"NCCL_MIN_NRINGS",               {2, 12}, [](Settings& s, V v) { v.count(s.min_channels, 0, s.release.work.most_channels); },
     "These set a collective's channels and threads."},
    {"NCCL_MAX_NRINGS",               {2, 12}, [](Settings& s, V v) { v.count(s.max_channels, 1, s.release.work.most_channels); }},
    {"NCCL_MIN_NCHANNELS",            {2, 12}, [](Settings& s, V v) { v.count(s.min_channels, 0, s.release.work.most_channels); }},
    {"NCCL_MAX_NCHANNELS",            {2, 12}, [](Settings& s, V v) { v.count(s.max_channels, 1, s.release.work.most_channels); }},
    {"NCCL_MIN_CTAS",                 {2, 17}, [](Settings& s, V v) { if (!v.is_ignored_below_one({2, 17})) v.count(s.min_ctas, 1, s.release.work.most_channels); }},
    {"NCCL_MAX_CTAS",                 {2, 17}, read_max_ctas},
    {"NCCL_NVLS_NCHANNELS",           {2, 17}, [](Settings& s, V v) { if (!v.is_ignored_below_one({2, 27})) v.count(s.nvls_channels, 1, s.release.work.most_channels); }},
    {"NCCL_UNPACK_DOUBLE_NCHANNELS",  {2, 22}, [](Settings& s, V v) { v.flag(s.unpack_double_channels); }},
    {"NCCL_NTHREADS",                 {2, 12}, [](Settings& s, V v) { v.threads(s.threads, 64, 512); }},
    {"NCCL_LL128_NTHREADS",           {2, 12}, [](Settings& s, V v) { v.threads(s.ll128_threads, 160, 640); }},
    {"NCCL_THREAD_THRESHOLDS",        {2, 12}, read_thresholds},

    {"NCCL_BUFFSIZE",                 {2, 12}, [](Settings& s, V v) { v.size(s.buffer, 4_KiB); },
     "These size the buffers and chunks."},
    {"NCCL_LL_BUFFSIZE",              {2, 12}, [](Settings& s, V v) { v.size(s.ll_buffer, 256_B); }},
    {"NCCL_LL128_BUFFSIZE",           {2, 12}, [](Settings& s, V v) { v.size(s.ll128_buffer, 16_KiB); }},
    {"NCCL_NVLS_CHUNKSIZE",           {2, 21}, [](Settings& s, V v) { v.size(s.nvls_chunk, 512_B); }},
    {"NCCL_NVLSTREE_MAX_CHUNKSIZE",   {2, 20}, [](Settings& s, V v) { v.size(s.nvls_tree_max_chunk, 512_B); }},

    {"NCCL_P2P_DISABLE",              {2, 12}, [](Settings& s, V v) { v.flag_of_one(s.p2p_disable); },
     "These decide how GPUs reach each other inside a node."},
    {"NCCL_SHM_DISABLE",              {2, 12}, [](Settings& s, V v) { v.flag_of_one(s.shm_disable); }},
    {"NCCL_NVB_DISABLE",              {2, 12}, [](Settings& s, V v) { v.flag(s.nvb_disable); }},
    {"NCCL_PXN_DISABLE",              {2, 12}, [](Settings& s, V v) { v.flag_of_one(s.pxn_disable); }},
    {"NCCL_NET_DISABLE_INTRA",        {2, 12}, [](Settings& s, V v) { v.flag_of_one(s.net_disable_intra); }},
    {"NCCL_MNNVL_ENABLE",             {2, 21}, [](Settings& s, V v) { v.flag(s.mnnvl_enable); }},
    {"NCCL_P2P_LEVEL",                {2, 12}, [](Settings& s, V v) { v.level(s.p2p_level); }},
    {"NCCL_P2P_READ_ENABLE",          {2, 12}, [](Settings& s, V v) { v.flag(s.p2p_read); }},

    {"NCCL_NET",                      {2, 12}, read_net,
     "These choose the network, the NICs and GPUDirect."},
    {"NCCL_NET_PLUGIN",               {2, 12}, read_net_plugin},
    {"NCCL_IB_DISABLE",               {2, 12}, [](Settings& s, V v) { v.flag(s.ib_disable); }},
    {"NCCL_IB_HCA",                   {2, 12}, [](Settings& s, V v) { s.ib_hca = v.text(); }},
    {"NCCL_IB_MERGE_NICS",            {2, 20}, [](Settings& s, V v) { v.flag(s.ib_merge_nics); }},
    {"NCCL_IB_QPS_PER_CONNECTION",    {2, 12}, [](Settings& s, V v) { v.count(s.ib_queue_pairs, 1, 128); }},
    {"NCCL_IB_SPLIT_DATA_ON_QPS",     {2, 18}, [](Settings& s, V v) { v.flag(s.ib_split_data); }},
    {"NCCL_NET_MERGE_LEVEL",          {2, 24}, [](Settings& s, V v) { if (v.text() != "PORT") v.level(s.merge_level); }},
    {"NCCL_NETDEVS_POLICY",           {2, 28}, read_nic_policy},
    {"NCCL_CROSS_NIC",                {2, 12}, [](Settings& s, V v) { v.count(s.cross_nic, 0, 2); }},
    {"NCCL_NET_GDR_LEVEL",            {2, 12}, [](Settings& s, V v) { v.level(s.gdr_level); }},
    {"NCCL_NET_GDR_READ",             {2, 12}, [](Settings& s, V v) { if (v.integer().value_or(-1) >= 0) v.flag(s.gdr_read); }},
    {"NCCL_NET_GDR_C2C",              {2, 26}, [](Settings& s, V v) { v.flag(s.gdr_c2c); }},
    {"NCCL_PXN_C2C",                  {2, 27}, [](Settings& s, V v) { v.flag(s.pxn_c2c); }},
    {"NCCL_NET_FORCE_FLUSH",          {2, 15}, [](Settings& s, V v) { v.flag(s.force_flush); }},

    {"NCCL_SOCKET_NTHREADS",          {2, 12}, [](Settings& s, V v) { v.count(s.socket_threads, 0, 1 << 20); },
     "These shape traffic over TCP, TCPX and TCPXO."},
    {"NCCL_NSOCKS_PERTHREAD",         {2, 12}, [](Settings& s, V v) { v.count(s.sockets_per_thread, 0, 1 << 20); }},
    {"NCCL_SOCKET_MIN_TASKSIZE",      {2, 27}, [](Settings& s, V v) { v.size(s.socket_min_task, 1_B); }},
    {"NCCL_SOCKET_INLINE",            {2, 27}, [](Settings& s, V v) { v.size(s.socket_inline, 0_B); }},
    {"NCCL_SOCKET_SNDBUF",            {2, 27}, [](Settings& s, V v) { read_socket_buffer(s.socket_send_buffer, v); }},
    {"NCCL_SOCKET_RCVBUF",            {2, 27}, [](Settings& s, V v) { read_socket_buffer(s.socket_receive_buffer, v); }},
    {"NCCL_SOCKET_IFNAME",            {2, 12}, [](Settings& s, V v) { s.socket_interfaces = v.text(); }},
    {"NCCL_IGNORE_CPU_AFFINITY",      {2, 12}, [](Settings& s, V v) { v.flag(s.ignore_cpu_affinity); }},
    {"NCCL_DYNAMIC_CHUNK_SIZE",       {2, 12}, [](Settings& s, V v) { v.size(s.tcpx_piece, 4_KiB); }},
    {"NCCL_FASTRAK_NUM_FLOWS",        {2, 12}, read_tcpxo_flows},

    {"NCCL_MIN_P2P_NCHANNELS",        {2, 12}, [](Settings& s, V v) { v.count(s.min_p2p_channels, 1, s.release.work.most_channels); },
     "These set the channels and chunks of sends and receives."},
    {"NCCL_MAX_P2P_NCHANNELS",        {2, 12}, [](Settings& s, V v) { v.count(s.max_p2p_channels, 1, s.release.work.most_channels); }},
    {"NCCL_NCHANNELS_PER_NET_PEER",   {2, 12}, [](Settings& s, V v) { if (!v.is_ignored_below_one({2, 28})) v.count(s.channels_per_net_peer, 1, s.release.work.most_channels); }},
    {"NCCL_P2P_PER_CHANNEL_NET_BW",   {2, 29}, [](Settings& s, V v) { v.count(s.p2p_per_channel_net_gigabytes, 1, 10'000); }},
    {"NCCL_P2P_MAX_PEERS",            {2, 30}, [](Settings& s, V v) { if (!v.is_ignored_below_one({2, 30})) v.count(s.p2p_max_peers, 1, 1 << 30); }},
    {"NCCL_P2P_NET_CHUNKSIZE",        {2, 14}, [](Settings& s, V v) { v.size(s.p2p_net_chunk, 512_B); }},
    {"NCCL_P2P_PCI_CHUNKSIZE",        {2, 16}, [](Settings& s, V v) { v.size(s.p2p_pci_chunk, 512_B); }},
    {"NCCL_P2P_NVL_CHUNKSIZE",        {2, 16}, [](Settings& s, V v) { v.size(s.p2p_nvl_chunk, 512_B); }},
    {"NCCL_CHUNK_SIZE",               {2, 12}, [](Settings& s, V v) { if (v.integer().value_or(0) != 0) v.size(s.p2p_chunk, 512_B); }},
    {"NCCL_P2P_LL_THRESHOLD",         {2, 14}, [](Settings& s, V v) { v.size(s.p2p_ll_threshold, 0_B); }},
    {"NCCL_ALLOC_P2P_NET_LL_BUFFERS", {2, 16, 5}, [](Settings& s, V v) { v.flag_of_one(s.p2p_net_ll); }},
    {"NCCL_P2P_PXN_LEVEL",            {2, 12}, [](Settings& s, V v) { v.count(s.p2p_pxn_level, 0, 2); }},

    {"NCCL_LOCAL_REGISTER",           {2, 19}, [](Settings& s, V v) { v.flag(s.local_register); },
     "These bear on `job.buffers` and `job.graph`."},
    {"NCCL_GRAPH_REGISTER",           {2, 12}, [](Settings& s, V v) { v.flag(s.graph_register); }},
    {"NCCL_WIN_ENABLE",               {2, 27}, [](Settings& s, V v) { v.flag(s.windows_enable); }},
    {"NCCL_SYM_CTAS",                 {2, 27}, [](Settings& s, V v) { v.count(s.symmetric_ctas, 0, 64); }},
});
// clang-format on

Version first_release(const Variable& variable) {
  return {2, variable.since.minor, variable.since.patch > 0 ? variable.since.patch : last_patch};
}

/// Any other variable is allowed too, and gets a warning.
KeyType environment_keys() {
  const KeyType value = either({any_text(), true_or_false(), no_value()}).called("as in NCCL");
  KeyType env = names_to(value);
  for (const Variable& variable : variables) {
    const std::string since =
        variable.since > oldest_series ? "from NCCL " + to_string(first_release(variable)) : "";
    env.keys.push_back({std::string(variable.name), value.limited_to(since),
                        variable.topic.empty() ? env.keys.back().sentence : std::string(variable.topic)});
  }
  const char* splits = "These split the ranks into communicators as nccl-tests does, as in `MOD 8` or `0x7`.";
  return env + map_of({
                   {"NCCL_TESTS_SPLIT", value, splits},
                   {"NCCL_TESTS_SPLIT_MASK", value, splits},
                   {"NCCL_RUNTIME_CONNECT", value, "With `startup`, 0 makes NCCL connect in advance."},
                   {"CUDA_VISIBLE_DEVICES", value, "This picks the job's GPUs, unless `job.gpus` does."},
               });
}

KeyType or_nothing(KeyType type) { return either({std::move(type), no_value()}); }

const KeyType& settings_keys() {
  static const KeyType keys = map_of({
      {"version", or_nothing(any_text()), "The choices of this release apply, as in `\"2.27.3\"`.",
       to_string(newest_version)},
      {"env", environment_keys(), "NCCL runs with these variables; one that is not modelled gets a warning."},
  });
  return keys;
}

Version read_version(const Value& value, Warnings& warnings) {
  const auto version = parse_version(value.as_text());
  if (!version) value.expected("an NCCL version, such as \"2.27.3\"");
  if (const Version known = nearest_known(*version); known != *version) {
    warnings.add(value.where(), fmt::format("NCCL {} is not a known release, so the rules of {} are used",
                                            to_string(*version), to_string(known)));
  }
  return *version;
}

/// `version` is the one that was asked for, whose variables are known even where its rules are not.
void read_environment(const Value& env, Version version, Settings& settings, Warnings& warnings) {
  std::array<std::string_view, variables.size()> modelled;
  std::ranges::transform(variables, modelled.begin(), &Variable::name);
  for (const Value& entry : env.entries()) {
    if (std::ranges::count(modelled, entry.key()) == 0)
      warnings.add(entry.where(), why_variable_is_unused(entry.key(), modelled));
  }
  for (const Variable& variable : variables) {
    const Value* entry = env.find(variable.name);
    if (entry == nullptr || entry->is_null() || entry->as_text().empty()) continue;
    const EnvValue value(*entry, settings.release, warnings);
    if (variable.since > oldest_series && version < variable.since) {
      value.warn(fmt::format("came with NCCL {}, so {} ignores it", to_string(first_release(variable)),
                             to_string(version)));
    } else {
      variable.read(settings, value);
      settings.given.emplace(variable.name, *entry);
    }
  }
}

}  // namespace

const KeyType& nccl_keys() {
  static const KeyType keys =
      settings_keys() +
      map_of({
          {"file", or_nothing(file_path()),
           "This nccl.conf, script or log supplies defaults for `version` and `env`.", "the topology's log"},
          {"tuner", or_nothing(file_path()),
           "NCCL's example tuner plugin reads this table; `none` turns a vendor's tuner off.",
           "the preset's"},
      });
  return keys;
}

Location Settings::where(std::string_view variable) const {
  const auto found = given.find(variable);
  return found == given.end() ? Location{} : found->second.where();
}

void set_default(Settings& settings, const std::string& name, const std::string& text) {
  const auto* variable = std::ranges::find(variables, name, &Variable::name);
  if (settings.given.contains(name) || std::max(settings.release.version, oldest_series) < variable->since)
    return;
  const Value value(Value::Kind::scalar, {.key = name}, text);
  Warnings none;
  variable->read(settings, EnvValue(value, settings.release, none));
  settings.defaults.emplace(name, text);
}

Settings read_settings(const Value& nccl, Warnings& warnings) {
  Settings settings;
  check_keys(nccl, settings_keys());
  const Value* stated = nccl.find("version");
  const Version version =
      stated == nullptr || stated->is_null() ? newest_version : read_version(*stated, warnings);
  settings.release = release_rules(nearest_known(version));
  if (const Value* env = nccl.find("env")) read_environment(*env, version, settings, warnings);
  return settings;
}

}  // namespace collsim::inline nccl

#pragma once

#include <array>
#include <bitset>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/value.hpp"
#include "model/nccl/collective.hpp"
#include "model/nccl/path_type.hpp"
#include "model/nccl/release.hpp"

namespace collsim::inline nccl {

struct Plugin;
struct SettingsFile;
struct TunerRules;

/// What NCCL_ALGO or NCCL_PROTO lets one collective use.
struct Allowed {
  std::bitset<8> names = 0xff;  // by Algorithm or Protocol
  bool listed = false;          // the variable speaks of this collective

  template <class Enum>
  bool has(Enum value) const {
    return names[static_cast<std::size_t>(value)];
  }
};

/// For the five collectives that have a choice of algorithm, in the order of Collective.
using AllowedByCollective = std::array<Allowed, 5>;

/// What a scenario says of the tuner plugin. With neither member set, NCCL_TUNER_PLUGIN and the network
/// plugin decide.
struct StatedTuner {
  bool off = false;
  std::shared_ptr<const TunerRules> table;
};

/// An NCCL release and the environment that it runs in. Members are named after their variables, and an empty
/// optional leaves the matter to the release or the hardware.
struct Settings {
  Release release = release_rules(newest_version);

  AllowedByCollective algorithms;
  AllowedByCollective protocols;
  bool nvls_enable = true;
  bool pat_enable = true;
  bool collnet_enable = false;
  int collnet_node_threshold = 2;
  bool ll128_c2c = true;
  std::optional<Time> net_overhead;
  std::string tuner_library;  // NCCL_TUNER_PLUGIN

  int min_channels = 0;
  int max_channels = 64;
  int min_ctas = 1;
  int max_ctas = 64;
  std::optional<int> nvls_channels;
  bool unpack_double_channels = true;
  std::optional<int> threads;
  std::optional<int> ll128_threads;
  std::array<std::optional<Bytes>, 6> thread_thresholds;  // Tree's three protocols, then Ring's

  std::optional<Bytes> buffer;
  Bytes ll_buffer = 512_KiB;
  Bytes ll128_buffer = 4800_KiB;
  std::optional<Bytes> nvls_chunk;
  std::optional<Bytes> nvls_tree_max_chunk;

  bool p2p_disable = false;
  bool shm_disable = false;
  bool nvb_disable = false;
  bool pxn_disable = false;
  bool net_disable_intra = false;
  bool mnnvl_enable = true;
  std::optional<PathType> p2p_level;
  std::optional<bool> p2p_read;

  bool net_is_socket = false;  // NCCL_NET=Socket
  bool no_net_plugin = false;  // NCCL_NET_PLUGIN=none
  bool ib_disable = false;
  std::string ib_hca;
  bool ib_merge_nics = true;
  int ib_queue_pairs = 1;
  std::optional<bool> ib_split_data;
  std::optional<PathType> merge_level;  // empty for PORT
  std::optional<int> nics_per_gpu;      // NCCL_NETDEVS_POLICY
  int cross_nic = 2;
  std::optional<PathType> gdr_level;
  std::optional<bool> gdr_read;
  std::optional<bool> gdr_c2c;
  std::optional<bool> pxn_c2c;
  std::optional<bool> force_flush;

  std::optional<int> socket_threads;
  std::optional<int> sockets_per_thread;
  Bytes socket_min_task = 64_KiB;
  Bytes socket_inline = 128_B;
  std::optional<Bytes> socket_send_buffer;
  std::optional<Bytes> socket_receive_buffer;
  std::string socket_interfaces;
  bool ignore_cpu_affinity = false;
  std::optional<Bytes> tcpx_piece;
  int tcpxo_flows = 2;

  int min_p2p_channels = 1;
  int max_p2p_channels = 64;
  std::optional<int> channels_per_net_peer;
  int p2p_per_channel_net_gigabytes = 14;
  std::optional<int> p2p_max_peers;
  std::optional<Bytes> p2p_net_chunk;
  std::optional<Bytes> p2p_pci_chunk;
  std::optional<Bytes> p2p_nvl_chunk;
  std::optional<Bytes> p2p_chunk;
  Bytes p2p_ll_threshold = 16_KiB;
  bool p2p_net_ll = false;
  int p2p_pxn_level = 2;

  bool local_register = true;
  bool graph_register = true;
  bool windows_enable = true;  // NCCL_WIN_ENABLE
  int symmetric_ctas = 0;      // NCCL_SYM_CTAS; 0 leaves it to NCCL

  /// The modelled variables that were given, each as the user wrote it.
  std::map<std::string, Value, std::less<>> given;
  /// Only a plan's settings have these: the network plugin, if any, and those of its values that are in
  /// force.
  std::shared_ptr<const Plugin> plugin;
  std::map<std::string, std::string> defaults;

  // `read_settings` leaves the next two empty, so whoever reads other variables for a scenario must keep
  // them.
  StatedTuner tuner;
  /// The one that `nccl.file` names; null if none.
  std::shared_ptr<const SettingsFile> file;

  bool uses_pxn() const { return release.paths.has_pxn && !pxn_disable; }
  /// Where a variable was given; nowhere if it was not.
  Location where(std::string_view variable) const;
};

/// Reads a scenario's `nccl`: `version` and `env`. Null gives the newest release with its defaults.
Settings read_settings(const Value& nccl, Warnings& warnings);
/// Gives a modelled variable a plugin's value, unless the user gave one or the release does not read it.
void set_default(Settings& settings, const std::string& name, const std::string& text);

}  // namespace collsim::inline nccl

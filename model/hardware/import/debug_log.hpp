#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/base/log_lines.hpp"
#include "model/base/version.hpp"
#include "model/hardware/cluster.hpp"

namespace collsim::inline hardware {

struct LoggedNic {
  std::string name;  // "mlx5_0"; empty where a plugin only counts them
  std::optional<Rate> speed;
};

/// How many "Channel 00 : 0[0] -> 1[1] via ..." lines name each transport.
struct LoggedHops {
  int p2p = 0;
  int shm = 0;
  int net = 0;
  int net_gdr = 0;  // of those over the network
};

/// A "Pattern 4, crossNic 0, nChannels 8, bw 24/24, type NVL/PXN" line.
struct LoggedSearch {
  int pattern;  // 1 to 3 are trees, 4 is the ring and 5 NVLS
  int channels;
  Rate bw_intra;
  Rate bw_inter;
  std::string type_intra;
  std::string type_inter;
};

/// A line of the tree that NCCL_DEBUG_SUBSYS=GRAPH prints, as "+ PCI[24.0] - GPU/0-17000 (0)".
struct LoggedDevice {
  int indent;
  std::string link;    // "PCI", "NVL", "NET", "SYS" or "C2C"; empty for the CPU that heads a tree
  Rate rate;           // of that link, as NCCL reckons it
  std::string kind;    // "GPU", "PCI", "NIC", "NET", "NVS" or "CPU"
  std::string id;      // "0-17000"
  std::string detail;  // what is in the parentheses
};

/// What NCCL decided for one communicator.
struct LoggedPlan {
  std::optional<int> channels;  // "N coll channels"
  std::optional<int> nvls_channels;
  std::optional<int> p2p_channels;
  std::vector<LoggedSearch> searches;  // the first of each pattern that found channels
  /// For each thread, its lines on calls, on their algorithms and on NCCL's estimates.
  std::vector<std::vector<Words>> tuning;
  std::vector<LoggedDevice> system;  // of the first rank whose tree is whole
};

/// What a log of NCCL_DEBUG=INFO states. Nothing is assumed: whatever it does not say is empty. Where a job
/// has communicators of several sizes, the counts and the plan are those of the largest.
struct DebugLog {
  int messages = 0;  // lines of NCCL's own
  std::optional<Version> version;
  std::map<std::string, std::string> env;  // the first value of each
  std::set<std::string> varying;           // those that have others too, on another rank or in another run
  std::vector<std::string> warnings;       // "NCCL WARN" lines, each once

  std::set<int> communicator_sizes;
  std::optional<int> ranks;
  std::optional<int> nodes;  // an NVLink domain of several hosts counts as one
  std::optional<int> gpus_per_node;
  bool multi_node_nvlink = false;
  std::string gpu;       // "NVIDIA H100 80GB HBM3", from nccl-tests' list of ranks
  std::string instance;  // "p5.48xlarge", from AWS's plugin
  std::optional<Version> aws_plugin;
  std::optional<bool> nvls;  // whether the GPUs support it, which takes an NVSwitch

  std::string network_name;  // "IB", "Socket", "AWS Libfabric"
  std::optional<NetworkKind> network;
  std::vector<LoggedNic> nics;  // that this network found on the first host
  std::map<std::string, int> verbs_nics_on_host;
  /// Whether hops over the network use GPUDirect RDMA, or, if none is logged, whether the NICs offer it.
  std::optional<bool> gdr;
  LoggedHops hops;

  LoggedPlan plan;

  /// Whether NCCL presents several NICs as one, as in "mlx5_0+mlx5_1".
  bool fuses_nics() const;
  /// What tells a cloud's machine from others with its GPU: the instance type, or else the network's name.
  const std::string& platform() const { return instance.empty() ? network_name : instance; }
};

/// Reads whatever NCCL printed among the lines, of any release from 2.7 on, and skips the rest.
DebugLog read_debug_log(std::span<const LogLine> lines);

}  // namespace collsim::inline hardware

#pragma once

#include <optional>
#include <vector>

#include "model/nccl/hop.hpp"
#include "model/nccl/wire_graph.hpp"

namespace collsim::inline nccl {

/// How one GPU reaches another.
struct PeerPath {
  WireRoute route;
  Transport transport = Transport::net;
  std::optional<int> relay;  // NVB
};

/// How one GPU reaches a NIC.
struct NicPath {
  WireRoute out;
  WireRoute in;
  std::optional<int> relay;  // PXN, for sending
  bool gdr_send = false;
  bool gdr_receive = false;
};

struct ViewGpu {
  DeviceId device;
  int rank;  // in the machine
  int host;
  int index;  // NCCL's `dev`
  int compute_capability;
  DeviceId cpu;
  WireRoute to_cpu;
  WireRoute to_switch;
  std::vector<PeerPath> peers;
  std::vector<NicPath> nics;
  std::vector<int> own_nics;  // channels take them in turn
};

/// NCCL's picture of some GPUs of one machine: the path and transport between every two, and to every NIC.
/// GPUs are numbered in PCI-tree order, and NICs as in `nics`.
class View {
 public:
  /// `ranked` holds the machine's GPUs in rank order, and `ranks` says which of them are in the picture.
  View(const Cluster& cluster, const std::vector<DeviceId>& ranked, const std::vector<int>& ranks,
       const std::vector<NetDevice>& nics, const Settings& settings);

  const WireGraph& wire_graph() const { return wire_graph_; }
  const std::vector<ViewGpu>& gpus() const { return gpus_; }
  int gpu_count() const { return static_cast<int>(gpus_.size()); }
  int nic_count() const { return static_cast<int>(owners_.size()); }
  bool has_nvswitch() const;

  /// The GPU that a NIC belongs to.
  std::optional<int> owner(int nic) const { return owners_[nic]; }
  /// The GPUs with the fastest path from a NIC, and of those the best type.
  std::vector<int> nearest_gpus(int nic) const;
  /// Whether `relay` may send through `nic` what `gpu` writes to it over NVLink.
  bool can_relay(int relay, int gpu, int nic) const;
  /// The sets of GPUs that are joined by paths of this type or better, as ranks, lowest first.
  std::vector<std::vector<int>> islands(PathType worst) const;

 private:
  void find_routes(const Machine& machine, const Settings& settings);
  void choose_own_nics(const Settings& settings);
  void choose_transports(const Cluster& cluster, const Settings& settings);
  void choose_gdr(const Machine& machine, const std::vector<NetDevice>& nics, const Settings& settings);
  void choose_pxn();
  bool network_is_faster(int from, int to) const;

  WireGraph wire_graph_;
  std::vector<ViewGpu> gpus_;
  std::vector<std::optional<int>> owners_;
  PathType worst_relay_path_;
};

}  // namespace collsim::inline nccl

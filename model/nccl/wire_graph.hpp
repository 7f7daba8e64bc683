#pragma once

#include <optional>
#include <vector>

#include "model/nccl/nics.hpp"
#include "model/nccl/path_type.hpp"

namespace collsim::inline nccl {

/// One direction of a link, at the rate that NCCL plans with. Wire `w ^ 1` is the other direction.
struct RatedWire {
  int to;  // a vertex: a DeviceId, or one made up for a network device
  LinkKind kind;
  PathType type;
  Rate rate;
};

/// A way from one vertex to another.
struct WireRoute {
  PathType type = PathType::dis;
  Rate rate;  // of its slowest wire
  std::vector<int> wires;

  WireRoute reversed() const;
  WireRoute then(const WireRoute& next) const;
};

/// A machine's links as NCCL rates them, and the best routes over them.
class WireGraph {
 public:
  /// Leaves out every GPU but `gpus`.
  WireGraph(const Machine& machine, const std::vector<DeviceId>& gpus, const std::vector<NetDevice>& nics,
            const Settings& settings);

  const std::vector<RatedWire>& wires() const { return wires_; }
  const std::vector<int>& wires_from(int vertex) const { return wires_from_[vertex]; }
  int vertex_of_nic(int nic) const { return nic_vertices_[nic]; }

  /// To each of `targets`: the best type wins, then the highest rate, then the fewest hops.
  std::vector<WireRoute> routes(int from, const std::vector<int>& targets) const;

 private:
  int add_vertex();
  void join(int a, int b, LinkKind kind, PathType type, Rate rate);
  bool is_gpu(int vertex) const { return vertex < std::ssize(is_gpu_) && is_gpu_[vertex]; }

  std::vector<RatedWire> wires_;
  std::vector<std::vector<int>> wires_from_;
  std::vector<int> nic_vertices_;
  std::vector<bool> is_gpu_;
  bool through_gpus_;
};

/// What NCCL plans one NVLink of such a GPU to carry.
Rate nvlink_rate(int compute_capability, const PathRules& rules);

}  // namespace collsim::inline nccl

#pragma once

#include <vector>

#include "model/hardware/job.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/hop.hpp"
#include "model/nccl/layout.hpp"
#include "model/nccl/search.hpp"

namespace collsim::inline nccl {

/// Everything that NCCL has settled once a communicator is set up. Of machines that are alike, it holds
/// one.
struct Communicator {
  /// One of NCCL's nodes in a machine.
  struct Node {
    const Machine* machine;
    std::vector<NetDevice> nics;
    View view;
    Searches searches;

    /// Those of a GPU's own NICs that it takes to fill its link to its host.
    struct Filling {
      int nics = 0;
      Rate rate;
    };
    Filling nics_to_fill(const ViewGpu& gpu) const;
  };

  /// Throws InputError if the ranks cannot all reach each other.
  Communicator(const Cluster& cluster, const std::vector<Allocation>& allocations, Settings given,
               Warnings& warnings);

  Settings settings;
  NetworkKind network;
  std::vector<Node> machine_nodes;  // as in the layout
  std::vector<int> machines;        // the cluster's number for each of the layout's
  /// What the nodes agree on: the fewest channels, the lowest rates and the worst types.
  Searches agreed;
  Layout layout;

  int planes = 1;  // of the fabric
  int ranks = 0;
  int nodes = 0;
  int lowest_compute_capability = 0;
  int highest_compute_capability = 0;
  CpuVendor cpu = CpuVendor::intel;
  Time nic_latency;  // as the plugin states it
  /// The slowest and the worst of the paths from each GPU to its own NIC.
  Rate nic_path_rate;
  PathType nic_path_type = PathType::loc;

  int channels = 0;
  int nvls_channels = 0;

  double ranks_per_node() const { return static_cast<double>(ranks) / nodes; }
  GpuClass gpu() const { return gpu_class(lowest_compute_capability); }
  const Node& node_of(int rank) const { return machine_nodes[layout.shape_index(layout.node_of(rank))]; }
  /// The number of a rank's GPU in its node's View.
  int index_in_view(int rank) const;
  const ViewGpu& gpu_of(int rank) const { return node_of(rank).view.gpus()[index_in_view(rank)]; }
  /// The size of a connection's circular buffer.
  Bytes buffer(Protocol protocol) const;
};

/// How a connection of an algorithm runs.
Hop find_hop(const Communicator& comm, Algorithm algorithm, int channel, int from, int to);

}  // namespace collsim::inline nccl

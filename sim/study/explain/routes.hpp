#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/timing/system.hpp"

namespace collsim::inline study {

/// One end of a hop over the network.
struct NicEnd {
  std::string nic;  // the ports of a fused one are joined with '+'
  bool gdr = false;
  std::optional<int> relay;  // the rank that sends for it (PXN)

  bool operator==(const NicEnd&) const = default;
};

/// The part of a ring or a tree that lies in one node. Ranks count from the first of its machine.
struct Chain {
  std::vector<int> channels;  // that all run this way
  std::vector<int> ranks;     // a ring that stays in the node ends with its first again
  std::vector<Transport> hops;
  // A tree has only `out`, which serves both ways.
  std::optional<NicEnd> in;
  std::optional<NicEnd> out;

  bool operator==(const Chain&) const = default;
};

/// Nodes that are alike.
struct NodeRoutes {
  std::vector<int> nodes;  // in rank order, from 0
  std::vector<Chain> rings;
  std::vector<Chain> trees;
};

/// One of NCCL's two trees over the nodes.
struct NodeTree {
  int root = 0;
  int depth = 0;
  std::vector<int> channels;
};

/// Ranks of the first nodes that an algorithm without rings and trees reaches in the same way.
struct Peers {
  int from;
  std::vector<int> to;  // empty for the switches of SHARP
  Transport transport;
  std::optional<NicEnd> exit;
};

/// NCCL's rings and trees, with what is alike said once.
struct Routes {
  std::vector<NodeRoutes> kinds;
  std::vector<NodeTree> node_trees;  // none on one node
  std::vector<int> heads;            // of NVLS or CollNet in the first node, if the algorithm has any
  std::vector<Peers> peers;
};

Routes find_routes(const System& system, Algorithm algorithm);

}  // namespace collsim::inline study

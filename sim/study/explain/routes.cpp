#include "sim/study/explain/routes.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/nccl/rails.hpp"

namespace collsim::inline study {
namespace {

class Surveyor {
 public:
  explicit Surveyor(const System& system) : system_(system), plan_(system.plan()), layout_(system.layout()) {}

  std::vector<NodeRoutes> kinds() const {
    std::vector<NodeRoutes> kinds;
    std::map<std::pair<int, int>, std::size_t> known;
    for (int node = 0; node < layout_.nodes(); ++node) {
      const auto [entry, is_new] =
          known.try_emplace({layout_.shape_index(node), layout_.searched_ring(0, node)}, kinds.size());
      if (is_new) kinds.push_back(routes_of(node));
      kinds[entry->second].nodes.push_back(node);
    }
    return kinds;
  }

  std::vector<NodeTree> node_trees() const {
    if (layout_.nodes() == 1) return {};
    std::vector<NodeTree> trees(2);
    for (int index = 0; index < 2; ++index) {
      NodeTree& tree = trees[index];
      while (const std::optional<int> parent = layout_.node_tree(index, tree.root).parent)
        tree.root = *parent;
      tree.depth = depth_below(index, tree.root);
    }
    for (int channel = 0; channel < plan_.channels(); ++channel)
      trees[layout_.tree_of(channel)].channels.push_back(channel);
    return trees;
  }

  std::vector<int> heads(Algorithm algorithm) const {
    const NodeLayout& node = layout_.shape_of(0);
    if (algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree) return node.heads;
    if (algorithm == Algorithm::collnet_direct) return node.collnet_heads;
    std::vector<int> firsts;
    if (algorithm == Algorithm::collnet_chain) {
      for (const std::vector<int>& chain : node.collnet_chains) firsts.push_back(chain.front());
    }
    return firsts;
  }

  std::vector<Peers> peers(Algorithm algorithm) const {
    std::vector<Peers> found;
    const auto add = [&](int channel, int from, int to) {
      const Hop hop = plan_.hop(algorithm, channel, from, to);
      const auto exit = hop.transport == Transport::net ? std::optional(way_out(hop, from)) : std::nullopt;
      if (found.empty() || found.back().from != from || found.back().transport != hop.transport ||
          found.back().exit != exit) {
        found.push_back({from, {}, hop.transport, exit});
      }
      if (to != from) found.back().to.push_back(to);
    };
    const std::vector<int> leaders = heads(algorithm);
    for (int head = 0; head < std::ssize(leaders) && layout_.nodes() > 1; ++head) {
      const int rank = leaders[head];
      if (uses_sharp(layout_, algorithm)) {
        add(algorithm == Algorithm::collnet_chain ? head : 0, rank, rank);
      } else {
        for (const int child : layout_.head_tree(0, 0, head).children) add(0, rank, child);
      }
    }
    if (algorithm < Algorithm::pat) return found;
    for (int node = 0; node < std::min(layout_.nodes(), 2); ++node) {
      for (const int rank : layout_.ranks_of(node)) {
        if (rank != 0) add(0, 0, rank);
        if (node > 0 && algorithm == Algorithm::deepep) break;  // The first forwards to the others.
      }
    }
    return found;
  }

 private:
  NodeRoutes routes_of(int node) const {
    NodeRoutes routes;
    for (int channel = 0; channel < plan_.channels() && layout_.ranks() > 1; ++channel) {
      merge(routes.rings, ring_in(node, channel));
      merge(routes.trees, tree_in(node, channel));
    }
    return routes;
  }

  static void merge(std::vector<Chain>& chains, Chain added) {
    const auto way = [](const Chain& chain) {
      return std::tie(chain.ranks, chain.hops, chain.in, chain.out);
    };
    const auto same = std::ranges::find(chains, way(added), way);
    if (same == chains.end()) {
      chains.push_back(std::move(added));
    } else {
      same->channels.push_back(added.channels.front());
    }
  }

  Chain chain_of(Algorithm algorithm, int node, int channel, std::vector<int> ranks) const {
    const int first = layout_.machine_start(node);
    Chain chain{{channel}, std::move(ranks)};
    for (std::size_t i = 1; i < chain.ranks.size(); ++i) {
      chain.hops.push_back(
          plan_.hop(algorithm, channel, first + chain.ranks[i - 1], first + chain.ranks[i]).transport);
    }
    return chain;
  }

  Chain ring_in(int node, int channel) const {
    const int nodes = layout_.nodes();
    const auto ring_of = [&](int of) -> const auto& {
      return layout_.shape_of(of).rings[layout_.searched_ring(channel, of)];
    };
    std::vector<int> ranks = ring_of(node);
    if (nodes == 1) ranks.push_back(ranks.front());
    Chain chain = chain_of(Algorithm::ring, node, channel, std::move(ranks));
    if (nodes == 1) return chain;
    const auto first_of = [&](int of) { return layout_.machine_start(of) + ring_of(of).front(); };
    const auto last_of = [&](int of) { return layout_.machine_start(of) + ring_of(of).back(); };
    const Hop in = plan_.hop(Algorithm::ring, channel, last_of((node + nodes - 1) % nodes), first_of(node));
    const Hop out = plan_.hop(Algorithm::ring, channel, last_of(node), first_of((node + 1) % nodes));
    chain.in = end_of(in.receive, first_of(node));
    chain.out = way_out(out, last_of(node));
    return chain;
  }

  Chain tree_in(int node, int channel) const {
    const std::vector<std::vector<int>>& chains = layout_.shape_of(node).chains;
    Chain chain = chain_of(Algorithm::tree, node, channel, chains[channel % chains.size()]);
    for (const int local : chain.ranks) {
      const int rank = layout_.machine_start(node) + local;
      TreeLinks links = layout_.tree(channel, rank);
      if (links.parent) links.children.push_back(*links.parent);
      for (const int peer : links.children) {
        if (layout_.node_of(peer) != node && !chain.out)
          chain.out = end_of(plan_.hop(Algorithm::tree, channel, rank, peer).send, rank);
      }
    }
    return chain;
  }

  NicEnd end_of(const NetEnd& end, int rank) const {
    NicEnd exit{.gdr = end.gdr};
    for (const DeviceId port : end.ports) {
      exit.nic += (exit.nic.empty() ? "" : "+") +
                  system_.cluster().machine_at(plan_.machine_of(rank)).devices[port].name;
    }
    return exit;
  }

  NicEnd way_out(const Hop& hop, int rank) const {
    NicEnd exit = end_of(hop.send, rank);
    if (hop.relay) exit.relay = *hop.relay - layout_.machine_start(layout_.node_of(rank));
    return exit;
  }

  int depth_below(int tree, int node) const {
    int depth = 0;
    for (const int child : layout_.node_tree(tree, node).children)
      depth = std::max(depth, 1 + depth_below(tree, child));
    return depth;
  }

  const System& system_;
  const Plan& plan_;
  const Layout& layout_;
};

}  // namespace

Routes find_routes(const System& system, Algorithm algorithm) {
  const Surveyor surveyor(system);
  return {surveyor.kinds(), surveyor.node_trees(), surveyor.heads(algorithm), surveyor.peers(algorithm)};
}

}  // namespace collsim::inline study

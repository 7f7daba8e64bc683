#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/base/ranges.hpp"
#include "model/hardware/wording.hpp"
#include "sim/timing/record/record.hpp"
#include "tools/report/explain_report.hpp"
#include "tools/report/json.hpp"
#include "tools/report/table.hpp"

namespace collsim::report {
namespace {

// By Transport.
constexpr std::array<std::string_view, 4> signs{"=", "-", "~", ">"};
constexpr std::array<std::string_view, 4> meanings{"NVLink", "PCIe peer-to-peer", "shared host memory",
                                                   "the network"};

// For the table; JSON has everything.
constexpr std::size_t most_kinds = 3;
constexpr std::size_t most_ranks = 16;
constexpr int most_nodes_drawn = 16;

std::string list_numbers(const std::vector<int>& numbers, std::size_t most = 6) {
  IndexRanges ranges;
  for (const int number : numbers) {
    if (ranges.empty() || ranges.back().last + 1 != number) ranges.push_back({number, number});
    ranges.back().last = number;
  }
  if (ranges.size() <= most) return to_string(ranges);
  return to_string(IndexRanges(ranges.begin(), ranges.begin() + 3)) + " ... " +
         to_string(IndexRanges{ranges.back()});
}

std::string describe(const NicEnd& exit) {
  return exit.nic + (exit.gdr ? ", GPUDirect" : ", via host memory") +
         (exit.relay ? fmt::format(", PXN through {}", *exit.relay) : "");
}

/// "0 = 1 ~ 2". In a long chain, the middle of each run of one transport is left out.
std::string draw(const Chain& chain) {
  constexpr std::size_t kept = 4;
  std::string text = std::to_string(chain.ranks.front());
  for (std::size_t i = 0; i < chain.hops.size(); ++i) {
    const bool in_a_run = i >= kept && i + kept < chain.hops.size() && chain.hops[i - 1] == chain.hops[i] &&
                          chain.hops[i + 1] == chain.hops[i];
    const std::string_view sign = signs[static_cast<std::size_t>(chain.hops[i])];
    if (!in_a_run || chain.hops.size() <= most_ranks) {
      text += fmt::format(" {} {}", sign, chain.ranks[i + 1]);
    } else if (!text.ends_with("...")) {
      text += fmt::format(" {} ...", sign);
    }
  }
  return text;
}

std::string tabulate(const std::vector<Chain>& chains, std::string_view heading) {
  Table table;
  for (const Chain& chain : chains) {
    table.row().text("channels", list_numbers(chain.channels));
    if (chain.in) table.text("enters by", describe(*chain.in));
    table.text(heading, draw(chain));
    if (chain.out) table.text(chain.in ? "leaves by" : "to other nodes", describe(*chain.out));
  }
  return table.to_plain_text();
}

std::string legend(const Routes& routes) {
  std::set<Transport> used;
  for (const NodeRoutes& kind : routes.kinds) {
    for (const std::vector<Chain>* chains : {&kind.rings, &kind.trees}) {
      for (const Chain& chain : *chains) used.insert(chain.hops.begin(), chain.hops.end());
    }
  }
  std::string text;
  for (const Transport transport : used) {
    const auto index = static_cast<std::size_t>(transport);
    text += fmt::format("{} '{}' is {}", text.empty() ? ";" : ",", signs[index], meanings[index]);
  }
  return text;
}

/// Says of each kind of node only what those before it have not said.
std::string describe_kinds(const Layout& layout, const std::vector<NodeRoutes>& kinds) {
  std::string text;
  std::size_t in_full = 0;
  for (auto kind = kinds.begin(); kind != kinds.end(); ++kind) {
    if (in_full == most_kinds || kind - kinds.begin() == 4 * most_kinds)
      return text + fmt::format("  --format json has all {} kinds of node.\n", kinds.size());
    const int shape = layout.shape_index(kind->nodes.front());
    const auto twin = std::find_if(kinds.begin(), kind, [&](const NodeRoutes& other) {
      return layout.shape_index(other.nodes.front()) == shape;
    });
    const auto same_rings = std::ranges::find(kinds.begin(), kind, kind->rings, &NodeRoutes::rings);
    const auto same_trees = std::ranges::find(kinds.begin(), kind, kind->trees, &NodeRoutes::trees);
    const std::string where =
        kinds.size() == 1
            ? fmt::format("  In each of the {} nodes", layout.nodes())
            : fmt::format("  In node{} {}", kind->nodes.size() > 1 ? "s" : "", list_numbers(kind->nodes));
    if (twin != kind) {
      text += fmt::format(
          "{}, the routes are as in node {}, but each pair of channels swaps rings to stay on its rail.\n",
          where, twin->nodes.front());
    } else if (same_rings != kind && same_trees != kind && same_rings->trees == kind->trees) {
      text += fmt::format("{}, the routes are as in node {}.\n", where, same_rings->nodes.front());
    } else {
      ++in_full;
      text += (layout.nodes() > 1 ? where + ":\n" : "") + tabulate(kind->rings, "ring");
      text += same_trees != kind
                  ? fmt::format("  Its trees are those of node {}.\n", same_trees->nodes.front())
                  : tabulate(kind->trees, "tree, from parent to child");
    }
  }
  return text;
}

/// "0 (2 (1 3))".
std::string draw_tree(const Layout& layout, int tree, int node) {
  std::vector<std::string> below;
  for (const int child : layout.node_tree(tree, node).children)
    below.push_back(draw_tree(layout, tree, child));
  return below.empty() ? std::to_string(node) : fmt::format("{} ({})", node, fmt::join(below, " "));
}

std::string describe_node_trees(const Layout& layout, const std::vector<NodeTree>& trees) {
  std::string text;
  for (int index = 0; index < std::ssize(trees); ++index) {
    const NodeTree& tree = trees[index];
    if (tree.channels.empty()) continue;
    text += fmt::format("  The tree of nodes on channel{} {} is {} deep", tree.channels.size() > 1 ? "s" : "",
                        list_numbers(tree.channels), count_of(tree.depth, "hop"));
    text += layout.nodes() <= most_nodes_drawn ? ": " + draw_tree(layout, index, tree.root) + "\n"
                                               : fmt::format(", with node {} at its root.\n", tree.root);
  }
  return text;
}

std::string describe_own_hops(const Routes& routes, Algorithm algorithm) {
  if (routes.heads.empty() && routes.peers.empty()) return "";
  std::string text = fmt::format("\nThis call runs {}, which takes these hops{}\n", name(algorithm),
                                 is_deepep(algorithm) ? "" : " instead");
  if (!routes.heads.empty()) {
    text += fmt::format("  In a node, each of ranks {} reduces a share{}.\n", list_numbers(routes.heads),
                        is_collnet(algorithm) ? "" : " in the NVSwitch, which also spreads the result");
  }
  if (routes.peers.empty()) return text;
  Table table;
  for (const Peers& peers : routes.peers) {
    table.row()
        .count("from", peers.from)
        .text("to ranks", peers.to.empty() ? "the switches" : list_numbers(peers.to))
        .text("path on the first channel",
              peers.exit ? describe(*peers.exit)
                         : std::string(meanings[static_cast<std::size_t>(peers.transport)]));
  }
  return text + table.to_plain_text();
}

Json to_json(const std::optional<NicEnd>& exit) {
  if (!exit) return {};
  return {{"nic", exit->nic}, {"gdr", exit->gdr}, {"pxn_rank", or_null(exit->relay)}};
}

Json chain_to_json(const Chain& chain) {
  return {{"channels", chain.channels},
          {"ranks", chain.ranks},
          {"hops", list_of(chain.hops, [](Transport hop) { return name(hop); })},
          {"in", to_json(chain.in)},
          {"out", to_json(chain.out)}};
}

}  // namespace

std::string describe_routes(const System& system, const Routes& routes, Algorithm algorithm) {
  const Layout& layout = system.layout();
  if (layout.ranks() == 1) return "";
  if (is_deepep(algorithm)) return describe_own_hops(routes, algorithm);
  const bool one_node = layout.nodes() == 1;
  std::string text =
      fmt::format("\nRings and trees\n  Numbers are ranks{}{}.{}\n", one_node ? "" : " within a node",
                  legend(routes), one_node ? "" : " Each ring visits the nodes in order.");
  text += describe_kinds(layout, routes.kinds);
  return text + describe_node_trees(layout, routes.node_trees) + describe_own_hops(routes, algorithm);
}

Json routes_to_json(const Routes& routes) {
  Json json{{"nodes", Json::array()},
            {"node_trees", Json::array()},
            {"heads", routes.heads},
            {"peers", Json::array()}};
  for (const NodeRoutes& kind : routes.kinds) {
    json["nodes"].push_back({{"nodes", list_numbers(kind.nodes, kind.nodes.size())},
                             {"rings", list_of(kind.rings, chain_to_json)},
                             {"trees", list_of(kind.trees, chain_to_json)}});
  }
  for (const NodeTree& tree : routes.node_trees)
    json["node_trees"].push_back({{"channels", tree.channels}, {"root", tree.root}, {"depth", tree.depth}});
  for (const Peers& peers : routes.peers)
    json["peers"].push_back({{"from", peers.from},
                             {"to", peers.to},
                             {"transport", name(peers.transport)},
                             {"out", to_json(peers.exit)}});
  return json;
}

}  // namespace collsim::report

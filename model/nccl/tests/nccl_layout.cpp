#include <doctest/doctest.h>

#include <numeric>
#include <set>

#include "model/nccl/layout.hpp"
#include "model/nccl/p2p_order.hpp"

namespace collsim {
namespace {

using Ranks = std::vector<int>;

Layout chain_layout(int machines, int gpus, TreePattern pattern = TreePattern::plain) {
  Ranks order(gpus);
  std::iota(order.begin(), order.end(), 0);
  return {.machine_nodes = {{order, {order}, {order}, order}}, .machines = machines, .tree_pattern = pattern};
}

TEST_CASE("the two trees over nodes are NCCL's") {
  const Layout twelve = chain_layout(12, 1);
  CHECK(twelve.tree(0, 0).children == Ranks{8});
  CHECK(twelve.tree(0, 8).children == Ranks{4, 10});
  CHECK(twelve.tree(1, 3).children == Ranks{7, 1});  // mirrored: 11 - 8 has 11 - 4 and 11 - 10
  CHECK(!twelve.tree(1, 11).parent);
  const Layout thirteen = chain_layout(13, 1);
  CHECK(thirteen.tree(1, 9).children == Ranks{5, 0});  // shifted: 8 + 1 has 4 + 1 and (12 + 1) mod 13
}

TEST_CASE("a balanced tree meets its first child node at the second GPU") {
  // Node 2, ranks 4 and 5, has node 1 in its first slot and node 3 in its second.
  const Layout layout = chain_layout(4, 2, TreePattern::balanced);
  CHECK(layout.tree(0, 4).children == Ranks{5, 6});
  CHECK(layout.tree(0, 5).children == Ranks{2});
  CHECK(chain_layout(4, 2).tree(0, 4).children == Ranks{5, 2, 6});
}

TEST_CASE("every tree spans all ranks, and parents and children agree") {
  for (int machines = 1; machines <= 20; ++machines) {
    const Layout layout = chain_layout(machines, 1 + machines % 3, TreePattern::balanced);
    for (const int channel : {0, 1}) {
      Ranks reached;
      for (int rank = 0; rank < layout.ranks(); ++rank) {
        if (!layout.tree(channel, rank).parent) reached.push_back(rank);
      }
      REQUIRE(reached.size() == 1);
      for (std::size_t next = 0; next < reached.size(); ++next) {
        for (const int child : layout.tree(channel, reached[next]).children) {
          REQUIRE(layout.tree(channel, child).parent == reached[next]);
          reached.push_back(child);
        }
      }
      CHECK(std::ssize(reached) == layout.ranks());
    }
  }
}

TEST_CASE("odd nodes swap paired rings") {
  Layout layout = chain_layout(2, 2);
  layout.machine_nodes[0].rings = {{0, 1}, {1, 0}};
  CHECK(layout.ring(0) == Ranks{0, 1, 2, 3});
  layout.paired_rings = true;
  CHECK(layout.ring(0) == Ranks{0, 1, 3, 2});
  CHECK(layout.ring(3) == Ranks{1, 0, 2, 3});
}

TEST_CASE("rounds pair every send with its receive, and reach every peer once") {
  for (const P2pStyle style : {P2pStyle::until_2_21, P2pStyle::until_2_27, P2pStyle::current}) {
    for (const auto& [machines, gpus] : {std::pair(1, 1), {1, 6}, {2, 3}, {5, 4}, {6, 1}, {7, 2}, {3, 12}}) {
      Layout layout = chain_layout(machines, gpus);
      layout.p2p_style = style;
      const P2pOrder order(layout);
      for (int rank = 0; rank < layout.ranks(); ++rank) {
        std::set<int> peers;
        for (int round = 0; round < layout.ranks(); ++round) {
          const int peer = order.send_to(rank, round);
          REQUIRE(order.receive_from(peer, round) == rank);
          REQUIRE(order.round_of(rank, peer) == round);
          peers.insert(peer);
        }
        REQUIRE(order.send_to(rank, 0) == rank);
        REQUIRE(std::ssize(peers) == layout.ranks());
      }
    }
  }
}

TEST_CASE("remote nodes come in triangular order, and each has its own channels") {
  Layout layout = chain_layout(8, 1);
  CHECK(P2pOrder(layout).distances() == Ranks{0, 1, 3, 6, 2, 7, 5, 4});

  layout = chain_layout(2, 8);
  layout.p2p_channels = 16;
  CHECK(P2pOrder(layout).channel(7, 1) == 1);
  CHECK(P2pOrder(layout).channel(8, 1) == 9);  // the second group: 1 reversed in four bits is 8
}

}  // namespace
}  // namespace collsim

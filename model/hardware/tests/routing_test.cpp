#include <doctest/doctest.h>
#include <fmt/core.h>

#include <map>

#include "model/hardware/router.hpp"
#include "model/hardware/tests/fabric_fixtures.hpp"

namespace collsim::topology_test {
namespace {

std::vector<std::string> names(const Fabric& fabric, const FabricPath& path) {
  std::vector<std::string> found(path.legs.size());
  std::ranges::transform(path.legs, found.begin(),
                         [&](const FabricLeg& leg) { return fabric.name(fabric.links().link(leg.link)); });
  return found;
}

std::string routed(const std::string& fabric, const std::string& routing) {
  return "{routing: " + routing + ", " + fabric.substr(1);
}

FabricPath path_of(const Fabric& fabric, Endpoint from, Endpoint to, std::uint64_t flow = 0) {
  return Router(fabric, 1, 1).route(from, to, flow);
}

TEST_CASE("a fat tree of 131,072 GPUs is a few numbers") {
  const Read read(with_fabric(16384, "{nodes_per_leaf: 32, nodes_per_pod: 128}"));
  const Fabric& fabric = *read.cluster.fabric;
  // 512 units of 8 leaves; 128 pods of 32 spines; a spine has 32 leaves, so each of 32 planes has 32 cores.
  CHECK(fabric.switches().count() == 4096 + 4096 + 1024);
  CHECK(fabric.switches().name(fabric.leaf_of({16383, 3})) == "leaf4091");
  CHECK(path_of(fabric, {0, 3}, {31, 3}).switches == 1);
  CHECK(path_of(fabric, {0, 3}, {31, 4}).switches == 3);
  CHECK(path_of(fabric, {0, 3}, {128, 3}).switches == 5);
}

TEST_CASE("adaptive routing has one leg for each tier and direction") {
  const Read read(with_fabric(16, three_tiers));
  const Fabric& fabric = *read.cluster.fabric;
  const FabricPath path = path_of(fabric, {0, 0}, {8, 1});
  CHECK(names(fabric, path) ==
        std::vector<std::string>{"leaf0 -> spines of pod 0", "spines of pod 0 -> cores",
                                 "cores -> spines of pod 1", "spines of pod 1 -> leaf17"});
  CHECK(path.legs[0].rate == 200_GBps);   // 4 ports of 50 GB/s
  CHECK(path.legs[1].rate == 1600_GBps);  // half of a pod's 64
}

TEST_CASE("ECMP draws each link alike, and a link that is down moves only its own flows") {
  const Read read(with_fabric(16, routed(three_tiers, "ecmp")));
  const Fabric& fabric = *read.cluster.fabric;
  const SwitchId spine = fabric.switches().trunks(8)[0].to;
  const Fabric damaged = fabric.damaged({{8, spine, 2, 0}});
  std::map<std::string, int> draws;
  for (int flow = 0; flow < 2000; ++flow) {
    const FabricPath path = path_of(fabric, {0, 0}, {4, 0}, flow);
    const FabricPath detour = path_of(damaged, {0, 0}, {4, 0}, flow);
    ++draws[names(fabric, path)[0]];
    CHECK(fabric.links().link(detour.legs[0].link).to != spine);
    if (fabric.links().link(path.legs[0].link).to != spine)
      CHECK(names(fabric, detour) == names(fabric, path));
  }
  CHECK(draws.size() == 4);
  for (const auto& drawn : draws) CHECK(drawn.second == doctest::Approx(500).epsilon(0.15));
}

TEST_CASE("a graph's unstated links carry what lies below, and its routes go round a dead trunk") {
  const Read tree(with_fabric(4, slurm_tree));
  CHECK(tree.cluster.fabric->switches().trunks(0)[0].links == 4);  // 16 ports, at 2:1, over two spines
  CHECK(names(*tree.cluster.fabric, path_of(*tree.cluster.fabric, {0, 0}, {2, 0})) ==
        std::vector<std::string>{"a -> s0 and 1 more", "s0 and 1 more -> b"});

  const Read mesh(with_fabric(
      3,
      "{switches: {a: {nodes: 0, switches: {b: 1, c: 1}}, b: {nodes: 1, switches: {c: 1}}, c: {nodes: 2}}}"));
  const Fabric& fabric = *mesh.cluster.fabric;
  CHECK(names(fabric, path_of(fabric.damaged({{0, 1, 1, 0}}), {0, 0}, {1, 0})) ==
        std::vector<std::string>{"a -> c", "c -> b"});
  expect_input_error(
      [&] {
        path_of(fabric.damaged({{0, {}, 1, 0}}), {0, 0}, {1, 0});
      },
      {"'a' to 'b'", "no path"});
}

TEST_CASE("every leg's number leads back to a link that continues its path, at its rate") {
  // The last pod is not full. One router serves all pairs, so twin leaves take each other's paths.
  for (const auto& [nodes, keys] : {std::pair(20, three_tiers), std::pair(4, slurm_tree)}) {
    for (const std::string_view routing : routing_names) {
      const Read read(with_fabric(nodes, routed(keys, std::string(routing))));
      const Fabric fabric = read.cluster.fabric->damaged({{{}, {}, most_parallel_links, 0.25}});
      Router router(fabric, 1, 1);
      int wrong = 0;
      for (int pair = 0; pair < 1000; ++pair) {
        const auto port = [&, count = nodes](int end) {
          const auto drawn = static_cast<int>(mix(pair, end) % 1024);
          return Endpoint{drawn / 8 % count, drawn % 8};
        };
        SwitchId at = fabric.leaf_of(port(0));
        for (const FabricLeg& leg : router.route(port(0), port(1), pair).legs) {
          const FabricLink link = fabric.links().link(leg.link);
          if (leg.link >= fabric.links().count() || link.from != at ||
              ratio(leg.rate, fabric.links().rate(leg.link)) != doctest::Approx(1))
            ++wrong;
          at = link.to;
        }
        if (at != fabric.leaf_of(port(1))) ++wrong;
      }
      const std::string fabric_keys = keys;
      CHECK_MESSAGE(wrong == 0, fabric_keys, routing);
    }
  }
}

TEST_CASE("adaptive routing avoids a slow link wholly where it sees it, and in part before that") {
  // Leaves 0 and 8 have 8 links of 50 GB/s up, to spines 16 to 23.
  const Read read(with_fabric(16, "{nodes_per_leaf: 8}"));
  const auto rate = [&](const std::vector<FabricDamage>& damage, int from, int leg) {
    return path_of(read.cluster.fabric->damaged(damage), {from, 0}, {8 - from, 0}).legs[leg].rate.gigabytes();
  };
  CHECK(rate({{0, 16, 1, 0.25}}, 0, 0) == doctest::Approx(7.25 * 50));
  // The other leaf gives that spine half a share, or 1/15 of its traffic, for a link of 12.5 GB/s.
  CHECK(rate({{0, 16, 1, 0.25}}, 8, 1) == doctest::Approx(15 * 12.5));
  CHECK(rate({{0, 16, 1, 0}}, 8, 1) == doctest::Approx(7 * 50));
  CHECK(rate({{0, {}, 1, 0.25}}, 8, 1) == doctest::Approx(8 * 12.5));
}

TEST_CASE("spraying costs only where there are links to choose from") {
  const auto rate = [](const std::string& fabric) {
    const Read read(with_fabric(4, fabric));
    return Router(*read.cluster.fabric, 1, 0.9).route({0, 0}, {2, 0}, 0).legs[0].rate.gigabytes();
  };
  CHECK(rate("{nodes_per_leaf: 2}") == doctest::Approx(90));
  CHECK(rate("{nodes_per_leaf: 2, oversubscription: 2}") == doctest::Approx(50));
  CHECK(rate("{nodes_per_leaf: 2, routing: ecmp}") == doctest::Approx(50));
}

/// The most flows on one link, if every port sends to its like so many nodes on.
int most_flows(const Fabric& fabric, int nodes, int shift) {
  std::vector<int> flows(fabric.links().count());
  Router router(fabric, 1, 1);
  for (int port = 0; port < nodes * 8; ++port) {
    for (const FabricLeg& leg :
         router.route({port / 8, port % 8}, {(port / 8 + shift) % nodes, port % 8}, port).legs)
      ++flows[leg.link];
  }
  return std::ranges::max(flows);
}

TEST_CASE("static routing spreads every shift evenly") {
  for (const auto& [keys, flows] :
       {std::pair("{nodes_per_leaf: 4}", 1), std::pair("{nodes_per_leaf: 4, oversubscription: 2}", 2),
        std::pair("{nodes_per_leaf: 4, wiring: top_of_rack, spines: 8}", 1),
        std::pair("{nodes_per_leaf: 4, nodes_per_pod: 8, spines: 2}", 1)}) {
    const Read read(with_fabric(16, routed(keys, "static")));
    int most = 0;
    for (int shift = 1; shift < 16; ++shift)
      most = std::max(most, most_flows(*read.cluster.fabric, 16, shift));
    const std::string fabric_keys = keys;
    CHECK_MESSAGE(most == flows, fabric_keys);
  }
}

TEST_CASE("static routing goes by the destination alone, and moves only those of a dead link") {
  const Read read(with_fabric(12, "{nodes_per_leaf: 4, routing: static}"));
  const auto spine = [](const Fabric& fabric, int from, int to) {
    return fabric.links().link(path_of(fabric, {from, 0}, {to, 0}, from).legs[0].link).to - 24;
  };
  const Fabric damaged = read.cluster.fabric->damaged({{0, 24 + 1, 1, 0}});
  for (int to = 4; to < 8; ++to) {
    for (const int from : {0, 3, 9}) CHECK(spine(*read.cluster.fabric, from, to) == to - 4);
    CHECK((spine(damaged, 0, to) == to - 4) == (to != 5));
    CHECK(spine(damaged, 9, to) == to - 4);
  }
  CHECK(spine(damaged, 0, 5) != spine(damaged, 0, 9));
  CHECK(spine(damaged, 9, 1) != 1);
}

TEST_CASE("static routing finds the same paths in a tree that is written out") {
  std::string listed;
  for (int leaf = 0; leaf < 4; ++leaf) listed += fmt::format("leaf{0}: {{nodes: {0}}}, ", leaf);
  for (int spine = 0; spine < 4; ++spine)
    listed += fmt::format("spine{}: {{switches: [leaf{}, leaf{}], links: 4}}, ", spine, spine & 2, spine | 1);
  for (int core = 0; core < 8; ++core)
    listed +=
        fmt::format("core{}: {{switches: [spine{}, spine{}], links: 1}}, ", core, core / 4, core / 4 + 2);
  const Read graph(with_fabric(4, "{routing: static, switches: {" + listed + "}}"));
  const Read tree(with_fabric(4,
                              "{routing: static, wiring: top_of_rack, nodes_per_leaf: 1, nodes_per_pod: 2, "
                              "spines: 2, oversubscription: [1, 2]}"));
  for (int port = 8; port < 32; ++port) {
    const auto way = [&](const Read& read) {
      return names(*read.cluster.fabric, path_of(*read.cluster.fabric, {0, 0}, {port / 8, port % 8}));
    };
    CHECK(way(graph) == way(tree));
  }
}

}  // namespace
}  // namespace collsim::topology_test

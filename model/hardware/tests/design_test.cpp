#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "model/base/tests/expect_error.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/router.hpp"
#include "model/hardware/tests/fabric_fixtures.hpp"

namespace collsim::topology_test {
namespace {

/// Switches, and the links between them.
std::pair<int, int> size_of_fabric(int nodes, const std::string& fabric) {
  const Read read(with_fabric(nodes, fabric));
  const Switches& switches = read.cluster.fabric->switches();
  return {switches.count(), switches.first_link(switches.count()) / 2};
}

TEST_CASE("switches of 64 ports make the fat trees of the textbook") {
  CHECK(size_of_fabric(128, "{ports: 64}") == std::pair(32 + 16, 1024));
  CHECK(size_of_fabric(1024, "{ports: 64}") == std::pair(256 + 256 + 128, 2 * 8192));
  CHECK(size_of_fabric(8192, "{ports: 64}") == std::pair(2048 + 2048 + 1024, 2 * 65'536));
  CHECK(size_of_fabric(2048, "{ports: 64, planes: 8}") == std::pair(8 * (64 + 32), 16'384));
  CHECK(size_of_fabric(384, "{ports: 64, oversubscription: 3}") == std::pair(64 + 16, 1024));
  CHECK(size_of_fabric(128, "{ports: 64, wiring: top_of_rack}") == std::pair(32 + 16, 1024));
  CHECK(size_of_fabric(8, "{ports: 64}") == std::pair(1, 0));
  CHECK(size_of_fabric(64, "{ports: 64, planes: 8}") == std::pair(8, 0));
}

TEST_CASE("a tree that cannot be built is refused with the nearest that can") {
  const auto refused = [](int nodes, const std::string& fabric,
                          std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts)
      expect_input_error([&] { Read(with_fabric(nodes, fabric)); }, {part});
  };
  refused(8193, "{ports: 64}", {"`nodes: 8192`"});
  // 72 ports take 36 nodes, so 9 units have 72 leaves.
  refused(300, "{ports: 64, tiers: 2}", {"`tiers: 3`", "`nodes: 256`", "`ports: 72`"});
  refused(128, "{ports: 64, nodes_per_leaf: 48}", {"`nodes_per_leaf: 32`", "`ports: 96`"});
  refused(8, "{planes: 3}", {"divides a node's 8 ports"});
  refused(7, "{sites: {distance: 1km}}", {"nearest number that does is 8"});
  refused(8, "{sites: {distance: 100}}", {"with its unit"});
  refused(8, "{planes: 4, sites: {distance: 1km, links: 6}}", {"multiple of the 4 planes"});
  refused(8, "{nodes_per_leaf: 2, length: 1m, latency: 1us}", {"keep one"});
}

TEST_CASE("a length or a latency delays only the paths that cross its links") {
  const auto delay = [](const std::string& fabric, int from, int to) {
    const Read read(with_fabric(6, fabric));
    const Time on_path = Router(*read.cluster.fabric, 1, 1).route({from, 0}, {to, 0}, 0).on_cables;
    CHECK(Read(to_yaml(read.cluster)).cluster.fabric->cable_latency(from, to) == on_path);
    return on_path.us();
  };
  const std::string listed =
      "{switches: {a: {nodes: 0-1}, b: {nodes: 2-3, switches: a, latency: 3us}, c: {nodes: 4-5, switches: b, "
      "length: 2km}}}";
  CHECK(delay(listed, 0, 1) == 0);
  CHECK(delay(listed, 2, 0) == 3);
  CHECK(delay(listed, 0, 5) == doctest::Approx(3 + 2 * 4.9));
  CHECK(delay("{nodes_per_leaf: 2, length: 100m}", 0, 5) == doctest::Approx(2 * 0.49));
  CHECK(delay("{nodes_per_leaf: 1, sites: {count: 3, distance: 100km}}", 0, 1) == 0);
  CHECK(delay("{nodes_per_leaf: 1, sites: {count: 3, distance: 100km}}", 0, 5) == doctest::Approx(490));
}

void check_wiring(const Cluster& cluster, int ports) {
  const Switches& switches = cluster.fabric->switches();
  std::vector<int> used(switches.count());
  for (int node = 0; node < cluster.nodes(); ++node) {
    for (int rail = 0; rail < 8; ++rail) ++used[cluster.fabric->leaf_of({node, rail})];
  }
  bool is_mutual = true;
  for (SwitchId id = 0; id < switches.count(); ++id) {
    for (const Trunk& trunk : switches.trunks(id)) {
      used[id] += trunk.links;
      const std::vector<Trunk> back = switches.trunks(trunk.to);
      const auto twin = std::ranges::find(back, id, &Trunk::to);
      is_mutual = is_mutual && twin != back.end() && twin->links == trunk.links;
    }
  }
  CHECK(is_mutual);
  CHECK(std::ranges::max(used) <= ports);
}

void check_path(const Fabric& fabric, Endpoint from, Endpoint to, std::uint64_t flow) {
  Router router(fabric, 1, 1);
  if (from.rail % fabric.switches().planes() != to.rail % fabric.switches().planes()) {
    CHECK_THROWS_AS(router.route(from, to, flow), CannotRun);
    return;
  }
  SwitchId at = fabric.leaf_of(from);
  for (const FabricLeg& leg : router.route(from, to, flow).legs) {
    const FabricLink link = fabric.links().link(leg.link);
    CHECK(link.from == at);
    at = link.to;
  }
  CHECK(at == fabric.leaf_of(to));
}

TEST_CASE("any derived fabric keeps to its ports, joins the ports of a plane, and reads back the same") {
  std::mt19937 random(17);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  int built = 0;
  for (int trial = 0; trial < 120; ++trial) {
    const int ports = pick({12, 16, 24, 36});
    const int planes = pick({1, 1, 2, 8});
    const int sites = pick({1, 2, 3});
    const int nodes = sites * pick({1, 3, 8, 17, 40});
    const std::string fabric = fmt::format(
        "{{ports: {}, planes: {}, oversubscription: {}, wiring: {}, routing: {}, sites: {{count: {}, "
        "distance: 1km, links: {}}}}}",
        ports, planes, pick({1, 2, 3}), cabling_names.at(pick({0, 0, 1})), routing_names.at(pick({0, 1, 2})),
        sites, planes * pick({1, 5, 16}));
    CAPTURE(nodes);
    CAPTURE(fabric);
    std::optional<Read> read;
    try {
      read.emplace(with_fabric(nodes, fabric));
    } catch (const InputError& error) {
      CHECK(mentions(error.what(), "the nearest that can be built"));
      continue;
    }
    ++built;
    check_wiring(read->cluster, ports);
    const auto any_port = [&] {
      return Endpoint{static_cast<int>(random() % nodes), static_cast<int>(random() % 8)};
    };
    for (int flow = 0; flow < 20; ++flow) {
      const Endpoint from = any_port();
      check_path(*read->cluster.fabric, from, any_port(), flow);
    }
    CHECK(Read(to_yaml(read->cluster)).cluster.fabric->switches().ports() ==
          read->cluster.fabric->switches().ports());
  }
  CHECK(built > 60);
}

}  // namespace
}  // namespace collsim::topology_test

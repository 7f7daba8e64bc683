#include <doctest/doctest.h>

#include <cstdlib>
#include <numeric>
#include <set>

#include "validate/check/tests/simulated_fleet.hpp"

namespace collsim::check {
namespace {

const std::string sixty_four_nodes = "{preset: hgx-h100, nodes: 64, fabric: {nodes_per_leaf: 8}}";

struct Planted {
  SimulatedFleet::Hidden fault;
  std::string part;  // as a suspect names it
};

Planted plant(std::mt19937& random, int node) {
  const auto between = [&](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };
  const int place = between(0, 7);
  const int percent = between(10, 75);
  const std::string host = SimulatedFleet::host(node);
  const std::string nic = fmt::format("{}/net{}", host, place);
  const auto on_node = [&](const std::string& keys, const std::string& part) {
    return Planted{{fmt::format("{{node: {}, {}}}", node, keys), {node}}, part};
  };
  switch (between(0, 11)) {
    case 0: return on_node(fmt::format("cable: net{}, speed: {}%", place, percent), nic);
    case 1: return on_node(fmt::format("nic: net{}, speed: {}%", place, percent), nic);
    case 2: return on_node(fmt::format("pcie: net{}, width: {}", place, 1 << between(2, 3)), nic);
    case 3: return on_node(fmt::format("pcie: gpu{}, width: gen{}", place, between(3, 4)), nic);
    case 4: return on_node(fmt::format("nvlink: gpu{}, speed: {}%", place, percent), host);
    case 5: return on_node(fmt::format("nvlink: gpu{}, links_down: {}", place, between(5, 18)), host);
    case 6: return on_node("gdr: false", host);
    case 7: return on_node(fmt::format("acs: true, forwards: {}%", between(10, 60)), host);
    case 8: return on_node("cores: 1", host);
    case 9: return on_node("mtu: 256", host);
    case 10:
      return {{fmt::format("{{node: {}, nic: net{}, down: true}}", node, place), {node}, place},
              fmt::format("{}/mlx5_{}", host, place)};
    default: {
      const int leaf = node / 8 * 8 + place;
      std::vector<int> nodes(8);
      std::iota(nodes.begin(), nodes.end(), node / 8 * 8);
      return {{fmt::format("{{link: [leaf{}, spine{}], speed: {}%}}", leaf, between(0, 7), between(5, 30)),
               nodes},
              fmt::format("uplinks of leaf{}", leaf)};
    }
  }
}

std::set<std::string> names_of(const Findings& findings) {
  std::set<std::string> names;
  for (const SuspectPart& suspect : findings.suspects) names.insert(suspect.name);
  return names;
}

TEST_CASE("closed loop: acceptance and one further round name just the hidden faults of 64 nodes") {
  const char* asked = std::getenv("COLLSIM_TRIALS");  // NOLINT(concurrency-mt-unsafe)
  const int trials = asked != nullptr ? std::atoi(asked) : 6;
  SimulatedFleet fleet(sixty_four_nodes);
  int named = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::mt19937 random(trial);
    const auto first = static_cast<int>(random() % 64);
    std::vector<SimulatedFleet::Hidden> faults;
    std::set<std::string> parts;
    std::string story;
    for (int i = 0; i <= trial % 2; ++i) {
      const Planted planted = plant(random, (first + i * static_cast<int>(1 + random() % 63)) % 64);
      faults.push_back(planted.fault);
      parts.insert(planted.part);
      story += planted.fault.yaml;
    }
    fleet.start(faults, 0.03, trial);
    fleet.accept();
    for (const NextTest& test : fleet.check().next_tests) fleet.run(test);
    const std::set<std::string> found = names_of(fleet.check());
    if (found == parts) {
      ++named;
    } else {
      MESSAGE(fmt::format("trial {} hid {} and found {}", trial, story, found));
    }
  }
  INFO(named, " of ", trials);
  CHECK(named >= 0.95 * trials);
}

}  // namespace
}  // namespace collsim::check

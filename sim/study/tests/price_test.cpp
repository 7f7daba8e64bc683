#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

using Counts = std::array<int, 4>;

Counts parts_of(const std::string& topology) {
  const Scratch scratch;
  const auto parts = sim_json("topo " + scratch.write("s.yaml", "topology: " + topology))["parts"];
  return {parts["nodes"], parts["nics"], parts["switches"], parts["cables"]};
}

const std::string all_prices =
    " --set prices.node=1000 --set prices.nic=10 --set prices.switch=100 --set prices.cable=1 ";

TEST_CASE("a fat tree's cables are the nodes' ports and the links between switches") {
  // 32 leaves have 32 links down and 32 up, to 16 spines.
  CHECK(parts_of("{preset: hgx-h100, nodes: 128, fabric: {ports: 64}}") == Counts{128, 1024, 48, 2048});
  // Two racks of 18 trays with 4 NICs: 8 leaves with 18 links down and 9 up, to 3 spines.
  CHECK(
      parts_of(
          "{preset: gb200-nvl72, nodes: 36, fabric: {nodes_per_leaf: 18, oversubscription: 2, spines: 3}}") ==
      Counts{36, 144, 11, 144 + 72});
}

TEST_CASE("a port that is on no listed switch has no cable") {
  // Node 0 has all 8 ports plugged in, and node 1 has 2.
  CHECK(parts_of("{preset: hgx-h100, nodes: 2, fabric: {switches: {a: {nodes: 0}, b: {nodes: 1, rails: 0-1}, "
                 "top: {switches: {a: 3, b: 1}}}}}") == Counts{2, 16, 3, 10 + 4});
}

TEST_CASE("without a fabric there is one switch, unless NVLink joins all") {
  CHECK(parts_of("{preset: hgx-h100, nodes: 4}") == Counts{4, 32, 1, 32});
  CHECK(parts_of("hgx-h100") == Counts{1, 8, 0, 0});
  CHECK(parts_of("{preset: gb200-nvl72, nodes: 18}") == Counts{18, 72, 0, 0});
  CHECK(parts_of("{preset: h100-loopback, nodes: 4}") == Counts{1, 0, 0, 0});
}

TEST_CASE("each type of node has its own NICs, and a card may have two ports") {
  CHECK(parts_of("{preset: hgx-h100, nodes: 4, node_types: [{at: 1, network: {nics_per_node: 2}}]}") ==
        Counts{4, 26, 1, 26});
  CHECK(parts_of("{gpu: l4, nodes: 3, network: {speed: 100Gb/s}, numa_nodes: [{devices: [gpu, {nic, ports: "
                 "[{speed: 100Gb/s}, {speed: 100Gb/s}]}]}]}") == Counts{3, 3, 1, 6});
}

TEST_CASE("topo adds up a scenario's prices, and takes none for zero") {
  const Scratch scratch;
  const std::string topo = "topo " + scratch.write("s.yaml",
                                                   "topology: {preset: hgx-h100, nodes: 2}\n"
                                                   "prices: {node: 1000, nic: 10, switch: 100}");
  const auto lacking = sim_json(topo);
  CHECK(lacking["cost"].is_null());
  CHECK(mentions(lacking["warnings"][0].get<std::string>(), "prices.cable is missing"));
  CHECK(sim_json(topo + " --set prices.cable=0.5")["cost"] == 2000 + 160 + 100 + 8);
  CHECK(mentions(sim(topo + " --set prices.cable=0.5").out, "2,268\n"));
  CHECK(sim_json(topo + " --set nodes=1")["cost"] == 1000 + 80);  // which needs no cable
  CHECK(!sim_json("topo hgx-h100").contains("cost"));
  expect_refusal(topo + " --set prices.cable=-1", "prices.cable");
  expect_refusal(topo + " --set prices.cables=1", "cable");
  expect_refusal("topo " + scratch.write("t.yaml", "{topology: hgx-h100, price: {node: 1}}"), "prices");
  CHECK(mentions(sim("run --plan-only" + topo.substr(4)).err, "only `sim topo` and `sim sweep` use these"));
}

TEST_CASE("a price that cannot be right for all of its parts gets a warning") {
  CHECK(mentions(sim("topo hgx-h100 --set nodes=16" + all_prices).err, "is priced as one switch"));
  CHECK(mentions(
      sim("topo hgx-h100 --set node_types.count=1 --set node_types.preset=hgx-a100" + all_prices).err,
      "nodes that differ (8 x a100; 8 x h100)"));
  // 16 leaves have 4 ports in use, and 2 spines 16; with leaves of 8 nodes, it is 16 and 8.
  const std::string tree = "topo hgx-h100 --set nodes=4" + all_prices + "--set fabric.nodes_per_leaf=";
  CHECK(sim(tree + "2").err.empty());
  CHECK(mentions(sim(tree + "8").err, "each spine has at most half"));
  const std::string sweep =
      "sweep --topology hgx-h100 -e 8" + all_prices + "--vary topology.preset=hgx-a100-4";
  CHECK(mentions(sim(sweep).err, "prices.node is 1000 for nodes that differ (4 x a100; 8 x h100)"));
  CHECK(!mentions(sim(sweep + " --vary prices.node=500").err, "prices.node"));
}

TEST_CASE("a fault takes no part out of the cost") {
  const auto sweep =
      sim_json("sweep --topology hgx-h100 --nodes 2 -e 8" + all_prices +
               "--set faults.node=0 --set faults.down=true --set faults.nic=net0 --vary faults.nic=net1");
  CHECK(sweep["points"][0]["cost"] == 2000 + 160 + 100 + 16);
}

}  // namespace
}  // namespace collsim

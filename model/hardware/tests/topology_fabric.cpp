#include <doctest/doctest.h>

#include "model/base/tests/expect_error.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/job.hpp"
#include "model/hardware/tests/fabric_fixtures.hpp"

namespace collsim::topology_test {
namespace {

std::vector<int> placed(const Cluster& cluster, const std::string& job) {
  return read_job(parse_yaml(job, "test"), cluster).nodes;
}

TEST_CASE("each tier's ports are its links down and up") {
  using Ports = std::vector<TierPorts>;
  const auto ports = [](int nodes, const std::string& fabric) {
    return Read(with_fabric(nodes, fabric)).cluster.fabric->switches().ports();
  };
  // 16 nodes of a rail and 8 links up; 4 units of 8 leaves.
  CHECK(ports(64, "{nodes_per_leaf: 16, oversubscription: 2}") ==
        Ports{{"leaf", 24, 32, 256}, {"spine", 32, 8}});
  // 4 nodes of 8 ports and 16 links of twice their rate up; 8 links to each of 3 leaves.
  CHECK(ports(12, "{nodes_per_leaf: 4, wiring: top_of_rack, speed: 800Gb/s, spines: 2}") ==
        Ports{{"leaf", 48, 3, 48}, {"spine", 24, 2}});
  // 2 links to each of a pod's 16 leaves, and half as many up; 2 pods.
  CHECK(ports(16, three_tiers) == Ports{{"leaf", 8, 32, 128}, {"spine", 48, 4, 64}, {"core", 2, 32}});
  // 2 nodes of 8 ports, and 4 links to each of 2 spines.
  CHECK(ports(4, slurm_tree) == Ports{{"leaf", 24, 2, 16}, {"spine", 8, 2}});
}

TEST_CASE("the defaults make no spine that is larger than a chassis") {
  const auto summary = [](int nodes, const std::string& keys) {
    return Read(with_fabric(nodes, "{nodes_per_leaf: 16" + keys + "}")).cluster.fabric->ports_summary();
  };
  CHECK(summary(288, "") == "32 per leaf, 144 per spine");
  CHECK(mentions(summary(2304, ""), "a spine of 1152 ports is larger than any fixed switch"));
  CHECK(summary(2320, "") == "32 per leaf, 128 per spine, 19 per core");  // 145 units, 8 to a pod
  CHECK(
      mentions(summary(2320, ", tiers: 2"), "a spine of 1160 ports is larger than any switch that is sold"));
}

TEST_CASE("a cluster that outgrows one switch gets a fat tree of 64-port switches") {
  const auto cluster = [](const std::string& keys) { return Read("{preset: " + keys + "}").cluster; };
  CHECK(cluster("hgx-h100, nodes: 64").fabric == nullptr);
  // 32 nodes to a leaf, so 8 units of 8 leaves fill a spine. One more unit takes a third tier.
  CHECK(cluster("hgx-h100, nodes: 256").fabric->ports_summary() == "64 per leaf, 64 per spine");
  CHECK(cluster("hgx-h100, nodes: 288").fabric->switches().tiers().size() == 2);
  CHECK(cluster("hgx-h100, nodes: 16384").fabric->ports_summary() ==
        "64 per leaf, 128 per spine, 128 per core");
  CHECK(cluster("gb200-nvl72, nodes: 72").fabric->switches().tiers().front().nodes == 18);
  CHECK(cluster("hgx-h100, nodes: 128, fabric: {oversubscription: 2}").fabric->ports_summary() ==
        "48 per leaf, 64 per spine");

  const Cluster flat = cluster("hgx-h100, nodes: 128, fabric: none");
  CHECK(flat.fabric == nullptr);
  CHECK(Read(to_yaml(flat)).cluster.fabric == nullptr);
}

TEST_CASE("a fabric is written back with its draws only if it stated them") {
  for (const std::string draws : {"", ", seed: 1", ", seeds: 1"}) {
    const Read read(with_fabric(8, "{nodes_per_leaf: 4, routing: ecmp" + draws + "}"));
    CHECK(read.cluster.fabric->draws_are_stated() == !draws.empty());
    CHECK(Read(to_yaml(read.cluster)).cluster.fabric->draws_are_stated() == !draws.empty());
  }
}

TEST_CASE("node types are counts and exceptions") {
  const Read read(
      "{preset: hgx-h100, nodes: 1000, network: {speed: 100Gb/s}, node_types: [{preset: hgx-a100-4, count: "
      "24}, "
      "{at: [5, 998-1001], network: {nics_per_node: 2}}]}");
  const Cluster& cluster = read.cluster;
  CHECK(cluster.type_count() == 3);
  CHECK(to_string(nodes_of_type(cluster, 0)) == "0-4, 6-997");
  CHECK(to_string(nodes_of_type(cluster, 1)) == "1002-1023");
  CHECK(port_rates(cluster.type(2)).size() == 2);
  CHECK(port_rates(cluster.type(1)).front() == Rate::from_gigabits(100));
  CHECK(count_ranks(allocate(cluster, read_job({}, cluster))) == 1002 * 8 + 22 * 4);
}

TEST_CASE("fabrics and node types are written back, and can be changed from there") {
  const std::string mixed =
      "{preset: hgx-h100, nodes: 2, network: {kind: roce}, node_types: [{preset: hgx-a100, count: 2}], "
      "fabric: " +
      slurm_tree + "}";
  for (const std::string& yaml :
       {mixed, with_fabric(17, three_tiers), with_fabric(8, "{nodes_per_leaf: 4, routing: static}"),
        with_fabric(9, "{nodes_per_leaf: 4, oversubscription: 3, routing: ecmp, seed: 7, seeds: 2}"),
        with_fabric(2,
                    "{switches: {'a: b': {nodes: 0-1, rails: 0-3}, c: {nodes: 0-1, rails: [4, 6], switches: "
                    "'a: b', links: 3, speed: 1Gb/s}}}"),
        std::string("{preset: gb200-nvl72, nodes: 4, nodes_per_domain: 2, node_types: [{at: 2-3, network: "
                    "{speed: 200Gb/s}}]}")}) {
    const Cluster cluster = Read(yaml).cluster;
    check_round_trip(cluster);
    const Read again(to_yaml(cluster));
    CHECK(to_tree_text(again.cluster) == to_tree_text(cluster));
    CHECK(to_dot(again.cluster) == to_dot(cluster));
    CHECK(again.warnings.messages().empty());
  }
  const TemporaryFile file(to_yaml(Read(mixed).cluster));
  const Cluster changed = Read(file.key() + "network: {speed: 50Gb/s}\nfabric: {seed: 4}").cluster;
  CHECK(port_rates(changed.type(1)).front() == Rate::from_gigabits(50));
  CHECK(changed.fabric->summary() == "4 switches, ECMP with seed 4");
  CHECK_FALSE(Read(file.key() + "fabric: none").cluster.fabric);
}

TEST_CASE("a job is packed, scattered or listed") {
  const Cluster cluster = Read(with_fabric(16, three_tiers)).cluster;
  CHECK(placed(cluster, "{nodes: 3}") == std::vector{0, 1, 2});
  CHECK(placed(cluster, "{nodes: 6, placement: scattered}") == std::vector{0, 8, 4, 12, 1, 9});
  CHECK(placed(cluster, "{placement: [9, 2-3]}") == std::vector{9, 2, 3});
  CHECK(placed(Read(with_fabric(4, slurm_tree)).cluster, "{placement: scattered}") ==
        std::vector{0, 2, 1, 3});
  expect_input_error([&] { placed(cluster, "{placement: [1, 0-3]}"); }, {"node 1 is listed twice"});
  expect_input_error([&] { placed(cluster, "{placement: 14-16}"); }, {"from 0 to 15"});
  expect_input_error([&] { placed(cluster, "{nodes: 3, placement: 0-1}"); }, {"expected 2"});

  const Cluster racks = Read("{preset: gb200-nvl72, nodes: 36}").cluster;
  const std::vector<Allocation> parts =
      allocate(racks, read_job(parse_yaml("{placement: 16-18}", ""), racks));
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].gpus.size() == 8);
  CHECK(parts[1].gpus.size() == 4);
  expect_input_error([&] { placed(racks, "{placement: [0, 18, 1]}"); }, {"one NVLink domain together"});
  expect_input_error([&] { placed(racks, "{placement: scattered}"); }, {"topology.fabric"});
}

TEST_CASE("slips in a fabric or a node type are refused or pointed out") {
  check_refused(with_fabric(4, "{nodes_per_leaf: 2, tiers: 3}"), "'nodes_per_pod' is missing");
  check_refused(with_fabric(4, "{nodes_per_leaf: 4, spines: 3}"), "divides a leaf's 4 links up");
  check_refused(with_fabric(4, "{nodes_per_leaf: 2, oversubscription: '2:0'}"), "as in 2 or 2:1");
  check_refused(with_fabric(4, "{switches: {a: {nodes: 0-2}}}"), "node 3 is on no switch");
  check_refused(with_fabric(4, "{switches: {a: {nodes: 0-2}, b: {nodes: 2-3}}}"), "is on 'a' already");
  check_refused(with_fabric(1, "{switches: {leaf: {nodes: 0}, b: {switches: [laef]}}}"),
                "the name of a switch");
  check_refused(
      with_fabric(1, "{switches: {a: {nodes: 0, switches: b}, b: {switches: c}, c: {switches: a}}}"),
      "in a loop");
  check_refused("{preset: hgx-h100, node_types: [{preset: hgx-a100}]}", "either 'count'");
  check_refused("{preset: hgx-h100, node_types: [{count: 1, network: {kind: roce}}]}", "share one network");
  check_refused("{preset: gb200-nvl72, nodes: 36, node_types: [{at: 3}]}", "whole NVLink domains");
  CHECK(Read(with_fabric(8, "{nodes_per_leaf: 4, oversubscription: 3}")).warned("it gets 1, which is 4:1"));
  CHECK(Read(with_fabric(8, "{nodes_per_leaf: 4, seeds: 3}")).warned("no effect on adaptive routing"));
  CHECK(Read(with_fabric(8, "{nodes_per_leaf: 4, routing: static, seed: 3}")).warned("no effect on static"));
  check_refused(with_fabric(2048, "{nodes_per_leaf: 8, speed: 50Mb/s, spines: 1}"), "links between switches");
}

}  // namespace
}  // namespace collsim::topology_test

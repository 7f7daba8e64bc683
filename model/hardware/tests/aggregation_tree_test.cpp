#include "model/hardware/aggregation_tree.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "model/hardware/tests/fabric_fixtures.hpp"

namespace collsim::topology_test {
namespace {

using Branches = std::vector<std::string>;

/// From one node up the tree of a rail of the first so many, with the members below each link.
Branches climb(const Fabric& fabric, int nodes, int node, int rail = 0) {
  std::vector<Endpoint> members(nodes);
  for (int member = 0; member < nodes; ++member) members[member] = {member, rail};
  Branches found;
  for (const auto& branch : AggregationTree(fabric, members).climb(fabric.leaf_of({node, rail})))
    found.push_back(fmt::format("{}: {}", fabric.name(branch.link), branch.members));
  return found;
}

TEST_CASE("an aggregation tree is as high as its members need") {
  const Read read(with_fabric(16, "{nodes_per_leaf: 4, nodes_per_pod: 8}"));
  const Fabric& fabric = *read.cluster.fabric;
  CHECK(climb(fabric, 4, 0).empty());
  CHECK(climb(fabric, 6, 0) == Branches{"leaf0 -> spine0: 4"});
  CHECK(climb(fabric, 6, 5) == Branches{"leaf8 -> spine0: 2"});
  CHECK(climb(fabric, 9, 0) == Branches{"leaf0 -> spine0: 4", "spine0 -> core0: 8"});
  CHECK(climb(fabric, 9, 8) == Branches{"leaf16 -> spine4: 1", "spine4 -> core0: 1"});
  CHECK(climb(fabric, 9, 8, 1) == Branches{"leaf17 -> spine4: 1", "spine4 -> core1: 1"});
}

TEST_CASE("an aggregation tree moves as a whole off a dead link, and stays on a slow one") {
  const Read read(with_fabric(6, "{nodes_per_leaf: 2}"));
  const auto damaged = [&](const std::vector<FabricDamage>& damage) {
    return read.cluster.fabric->damaged(damage);
  };
  CHECK(climb(damaged({{8, 24, 1, 0.01}}), 6, 4) == Branches{"leaf16 -> spine0: 2"});
  CHECK(climb(damaged({{8, 24, 1, 0}}), 6, 4) == Branches{"leaf16 -> spine1: 2"});
  // No spine reaches all three leaves, so the first leaf joins both.
  CHECK(climb(damaged({{8, 24, 1, 0}, {16, 25, 1, 0}}), 6, 4).back() == "spine0 -> leaf0: 2");
  expect_input_error([&] { climb(damaged({{8, {}, 1, 0}}), 6, 4); }, {"no path"});
}

}  // namespace
}  // namespace collsim::topology_test

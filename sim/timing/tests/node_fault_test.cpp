#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

// Each node sends 500 MB and receives as much, which takes 10 ms at 50 GB/s.
const std::string one_rail = R"(
topology: {preset: hgx-h100, nodes: 2}
job: {gpus_per_node: 1}
nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple}}
sizes: 500MB
costs: {pcie: {root_complex_efficiency: 0.5}}
)";

double us_on_one_rail(const std::string& change) { return Case{frictionless, one_rail, change}.us(true); }

bool is_idle(const Case& faulty) {
  Warnings warnings;
  faulty.experiment.predict({}, warnings);
  return std::ranges::any_of(warnings.messages(), [](const std::string& text) {
    return text.find("meets this fault") != std::string::npos;
  });
}

TEST_CASE("under ACS, what a GPU sends and what it receives both go up to the root port and back") {
  CHECK(us_on_one_rail("faults: []") == about(10'000));
  // So each way of that link carries 1 GB, at half of 63 GB/s.
  CHECK(us_on_one_rail("faults: {node: all, acs: true}") == about(1e9 / 31.5e3));
  CHECK(us_on_one_rail("faults: {node: 1, acs: true}") == about(1e9 / 31.5e3));
  CHECK(us_on_one_rail("faults: {node: all, acs: true, forwards: 10GB/s}") == about(100'000));
  CHECK(us_on_one_rail("faults: {node: all, acs: true, forwards: 25%}") == about(1e9 / 15.75e3));
}

TEST_CASE("ACS also turns away two cards on one switch, but not NVLink") {
  const std::string cards = R"(
topology: {gpu: h100, cpu: sapphire-rapids, pcie: gen5 x16, numa_nodes: [{devices: [{switch: [gpu, gpu]}]}]}
collective: sendrecv
sizes: 630MB
costs: {pcie: {root_complex_efficiency: 0.5, channel_write_rate: 100TB/s}}
)";
  CHECK(Case{frictionless, cards}.us(true) == about(10'000));
  CHECK(Case{frictionless, cards, "faults: {acs: true}"}.us(true) == about(2 * 10'000 / 0.5));
  CHECK(is_idle(Case{"{topology: hgx-h100, sizes: 1MiB, faults: {acs: true}}"}));
  CHECK_FALSE(is_idle(Case{one_rail, "{sizes: 8, faults: {node: 0, acs: true}}"}));
}

TEST_CASE("a fault of every node leaves them alike, and takes as long as when each is simulated") {
  for (const std::string fault : {"acs: true", "cores: 1, turn: 100us"}) {
    const Case all{"{topology: {preset: hgx-h100, nodes: 4}, collective: all_gather, sizes: 256MiB}",
                   "faults: {node: all, " + fault + "}"};
    CHECK(all.system.cluster().type_count() == 1);
    CHECK(all.us() == about(all.us(true), 0.03));
  }
}

TEST_CASE("a proxy that shares its core waits for its turn") {
  const auto tiny = [](const std::string& change) {
    return Case{frictionless, one_rail, "{sizes: 8, nccl: {env: {NCCL_PROTO: LL}}}", change}.us(true);
  };
  const double healthy = tiny("faults: []");
  // It shares with the thread that launches, so it waits half a turn before each of the ring's two hops.
  CHECK(tiny("faults: {node: all, cores: 1, turn: 100us}") - healthy == about(2 * 50));
  CHECK(tiny("{faults: {node: all, cores: 1}, costs: {network: {tcp: {wake_up: 20us}}}}") - healthy ==
        about(2 * 10));
  CHECK(tiny("faults: {node: all, cores: 2, turn: 100us}") == healthy);
  CHECK(tiny("{faults: {node: all, cores: 1}, nccl: {env: {NCCL_IGNORE_CPU_AFFINITY: 1}}}") == healthy);
  CHECK(is_idle(Case{"{topology: hgx-h100, sizes: 1MiB, faults: {cores: 1}}"}));
}

TEST_CASE("a proxy that shares its core works for only its part of the time") {
  const std::string busy = "costs: {network: {infiniband: {request: 1ms}}}";
  const double alone = us_on_one_rail(busy);
  CHECK(Case{frictionless, one_rail, busy, "faults: {node: all, cores: 1, turn: 0us}"}.us(true) ==
        about(2 * alone));
}

TEST_CASE("smaller RDMA packets spend more of a port on their headers") {
  CHECK(us_on_one_rail("faults: {node: 0, mtu: 256}") ==
        about(10'000 * (282.0 / 256) / (4122.0 / 4096), 0.005));
  const auto over_roce = [](const std::string& faults) {
    return Case{frictionless, one_rail, "topology: {network: {kind: roce}}", faults}.us(true);
  };
  CHECK(over_roce("faults: {node: all, mtu: 512}") / over_roce("faults: []") ==
        about((594.0 / 512) / (4178.0 / 4096), 0.005));
  CHECK_THROWS_WITH(us_on_one_rail("faults: {node: 0, mtu: 1500}"),
                    doctest::Contains("256, 512, 1024 or 2048"));
  CHECK_THROWS_WITH(us_on_one_rail("{topology: {network: {kind: tcp}}, faults: {node: 0, mtu: 1024}}"),
                    doctest::Contains("topology.network.mtu"));
}

}  // namespace
}  // namespace collsim

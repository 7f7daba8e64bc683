#include <fmt/core.h>

#include "model/hardware/tests/topology_fixtures.hpp"

namespace collsim::topology_test {
namespace {

Read with_network(const std::string& preset, const std::string& network) {
  return Read(fmt::format("{{preset: {}, nodes: 2, network: {{{}}}}}", preset, network));
}

TEST_CASE("restating a preset's network changes nothing") {
  const Read same = with_network("aws-p5", "kind: efa, nics_per_node: 32, speed: 100Gb/s, gdr: true");
  CHECK(same.cluster.machine == Read("aws-p5").cluster.machine);
  CHECK(same.cluster.network.fuse_nearby);
  CHECK_FALSE(Read("aws-p4d").cluster.network.fuse_nearby);
}

TEST_CASE("with fewer NICs, neighbouring GPUs share a switch with one") {
  const Read four = with_network("hgx-h100", "nics_per_node: 4");
  CHECK(four.cluster.machine.all<PcieSwitch>().size() == 4);
  CHECK(four.parent("gpu2") == four.parent("nic1"));
  CHECK(four.parent("gpu3") == four.parent("nic1"));

  const Read one = with_network("hgx-h100", "nics_per_node: 1");  // no switch spans two sockets
  CHECK(one.cluster.machine.all<PcieSwitch>().size() == 8);
  CHECK(one.parent("nic0") == one.parent("gpu0"));

  CHECK(with_network("hgx-a100-4", "nics_per_node: 2").parent("nic1") == "cpu2");
}

TEST_CASE("more NICs are spread evenly") {
  const Read a100 = with_network("hgx-a100", "nics_per_node: 16, speed: 100Gb/s");
  CHECK(a100.parent("nic3") == "switch0");
  CHECK(a100.parent("nic4") == "switch1");
  CHECK(a100.uplink("net15").rate.gigabits() == 100);
  CHECK(with_network("gb200-nvl72", "nics_per_node: 8").parent("host1/nic4") == "host1/cpu1");
}

TEST_CASE("NICs move between switches and root ports") {
  CHECK(with_network("hgx-h100", "slot: cpu").parent("nic4") == "cpu1");
  const Read switched = with_network("hgx-a100-4", "slot: switch");
  CHECK(switched.parent("nic3") == "switch3");
  CHECK(switched.parent("gpu3") == "switch3");
}

TEST_CASE("GPUDirect follows the kind of network unless it is stated") {
  const Read tcp = with_network("gcp-a3-high", "kind: tcp");
  CHECK_FALSE(tcp.get<Port>("net0").gdr);
  CHECK(tcp.cluster.network.vendor == NicVendor::google);
  CHECK(with_network("pcie", "kind: tcpx").get<Port>("net0").gdr);
  CHECK_FALSE(with_network("pcie", "kind: roce, gdr: false").get<Port>("net0").gdr);
}

TEST_CASE("a NIC faster than its slot gets a warning") {
  CHECK(with_network("hgx-a100", "speed: 400Gb/s").warned("252Gb/s at most"));  // 16 x 16 x 128/130
  CHECK(with_network("hgx-a100", "speed: 400Gb/s, pcie: gen5").warnings.messages().empty());
  check_refused("{preset: hgx-a100, network: {speed: 400}}", "with its unit");
  check_refused("{preset: hgx-a100, nodes: 2, network: {nics_per_node: 0}}", "has no NIC");
}

TEST_CASE("any count of NICs in any slot leaves a whole machine") {
  std::mt19937 random(7);
  const std::array slots{"", ", slot: cpu", ", slot: switch"};
  for (const PresetInfo& preset : presets()) {
    for (const char* slot : slots) {
      const int count = 1 + static_cast<int>(random() % 17);
      INFO(preset.name, " ", count, slot);
      const Cluster cluster =
          with_network(preset.name, fmt::format("nics_per_node: {}{}", count, slot)).cluster;
      CHECK(summarize(cluster).nics == count * cluster.nodes_per_machine);
      CHECK(cluster.gpus_per_node() == Read(preset.name).cluster.gpus_per_node());
      check_round_trip(cluster);
    }
  }
}

}  // namespace
}  // namespace collsim::topology_test

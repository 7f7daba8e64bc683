#include "model/hardware/graph.hpp"
#include "model/hardware/tests/topology_fixtures.hpp"

namespace collsim::topology_test {
namespace {

const std::string irregular = R"(
name: 'a "lab" box'
gpu: a100
cpu: {model: rome, numa_per_socket: 2}
nvlink: {pairs: {1-0: 4, 2-switch: 2}, rate: 23.5GB/s}
numa_nodes:
  - id: 2
    devices:
      - {name: left, switch: [{gpu, index: 1}, {nic, name: "ib: 0", speed: 200Gb/s}]}
      - {nic, pcie: none, gdr: false, latency: 2.5us}
  - cpu: {cores: 8, link: 20GB/s}
    devices:
      - {name: right, pcie: x8, switch: [{gpu, index: 0}, {nic, ports: [{}, {speed: 25Gb/s}]}]}
      - {gpu: {compute_capability: 90, c2c: 400GB/s}, pcie: gen3}
network: {kind: roce, speed: 100Gb/s}
costs: {anything: {goes: 1us}}
)";

std::string kinds(const Machine& machine, const std::optional<Path>& path) {
  static constexpr std::array names{"nvlink", "pcie", "c2c", "cpu_link", "port", "internal"};
  if (!path) return "none";
  std::string text;
  for (const Crossing& step : *path) {
    text += names.at(static_cast<std::size_t>(machine.links[step.link].kind)) +
            std::string(step.forward ? "^ " : " ");
  }
  return std::string(trim(text));
}

TEST_CASE("every preset reads without a warning, and survives conversion to YAML") {
  REQUIRE(presets().size() >= 21);
  for (const PresetInfo& preset : presets()) {
    INFO(preset.name);
    const Read read("{nodes: 2, preset: " + preset.name + "}");
    CHECK(read.warnings.messages().empty());
    CHECK(read.cluster.nodes() == 2);
    CHECK(summarize(read.cluster).nvlinks_per_gpu.has_value());
    check_round_trip(read.cluster);
  }
}

TEST_CASE("links get the nominal rate of their generation") {
  const Read read("hgx-h100");
  CHECK(read.uplink("gpu0").rate.gigabytes() == doctest::Approx(63.015));  // 16 x 32 Gb/s x 128/130 / 8
  CHECK(read.uplink("net7").rate == 50_GBps);
  CHECK(read.cluster.machine.links.back().rate == 450_GBps);  // 18 x 25
}

TEST_CASE("each device can differ from the defaults") {
  const Read read(irregular);
  CHECK(read.get<Cpu>("cpu2").cores == 64);  // half of a 128-thread socket
  CHECK(read.get<Cpu>("cpu1").cores == 8);
  CHECK(read.get<Cpu>("cpu1").memory.gigabytes() == doctest::Approx(102.4));
  CHECK(read.parent("gpu0") == "right");
  CHECK(read.get<Gpu>("gpu0").rank == 0);
  CHECK(read.uplink("right").lanes == 8);
  CHECK(read.uplink("gpu2").generation == 3);
  CHECK(read.uplink("ib: 0").rate == 25_GBps);
  CHECK(read.parent("net2") == read.parent("net3"));
  CHECK(read.get<Port>("net3").number == 2);
  CHECK_FALSE(summarize(read.cluster).nvlinks_per_gpu);
  check_round_trip(read.cluster);
  check_round_trip(Read(irregular + "side_links: [[right, left]]").cluster);
}

TEST_CASE("a count of GPUs gives a plain server") {
  const Read small("{preset: pcie, gpu: t4, gpus: 3}");
  CHECK(summarize(small.cluster).numa_nodes == 1);
  CHECK(small.uplink("gpu2").generation == 3);
  CHECK(small.cluster.p2p);

  const Read large("{preset: pcie, gpu: rtx-4090, gpus: 5, pcie_gen: 3}");
  CHECK(large.parent("gpu2") == "cpu0");
  CHECK(large.parent("gpu3") == "cpu1");
  CHECK(large.uplink("gpu0").generation == 3);
  CHECK_FALSE(large.cluster.p2p);
  CHECK_FALSE(large.get<Gpu>("gpu0").gdr);
}

TEST_CASE("keys beside a preset refine it") {
  const Read read("{preset: hgx-h100, cpu: {cores: 8}, nvlink: {rate: 10GB/s}}");
  CHECK(read.get<Cpu>("cpu0").model == 143);
  CHECK(read.get<Cpu>("cpu0").cores == 8);
  CHECK(read.cluster.machine.links.back().rate == 180_GBps);
  CHECK(Read("{preset: hgx-h100, nvlink: {mesh: 2}}").cluster.machine.all<NvSwitch>().empty());
  CHECK(summarize(Read("{preset: pcie, numa_nodes: [{devices: [gpu, nic, nic]}]}").cluster).nics == 2);

  const TemporaryFile base("preset: hgx-a100\ncosts: {a: {b: 1, c: 2}}");
  CHECK(to_flow_yaml(Read(base.key() + "costs: {a: {c: 3}}").cluster.costs) == "{a: {b: 1, c: 3}}");
}

TEST_CASE("trays join into NVLink domains") {
  const Read read("{preset: gb200-nvl72, nodes: 6, nodes_per_domain: 3}");
  CHECK(read.cluster.machines == 2);
  CHECK(read.cluster.gpus_per_node() == 4);
  CHECK(read.cluster.job_gpus(1) ==
        std::vector{read.id("host0/gpu0"), read.id("host1/gpu0"), read.id("host2/gpu0")});
  CHECK(Read("{preset: gb200-nvl72, nodes: 5}").cluster.nodes_per_machine == 5);
  check_refused("{preset: gb200-nvl72, nodes: 32}", "use 18 or 36 nodes, or set nodes_per_domain: 16");
}

TEST_CASE("paths follow the hardware") {
  const auto path = [](const std::string& topology, const std::string& from, const std::string& to,
                       bool nvlink = false) {
    const Read read(topology);
    const MachineGraph graph(read.cluster.machine);
    return kinds(read.cluster.machine, nvlink ? graph.nvlink_path(read.id(from), read.id(to))
                                              : graph.host_path(read.id(from), read.id(to)));
  };
  CHECK(path("hgx-h100", "gpu0", "gpu7", true) == "nvlink^ nvlink");
  CHECK(path("dgx1-v100", "gpu0", "gpu5", true) == "none");
  CHECK(path("hgx-h100", "gpu0", "net0") == "pcie^ pcie port");
  CHECK(path("hgx-h100", "gpu0", "gpu7") == "pcie^ pcie^ cpu_link^ pcie pcie");
  CHECK(path("gh200-4", "gpu0", "net0") == "c2c^ pcie port");
  CHECK(path("gb300-nvl72", "gpu0", "net0") == "pcie^ pcie port");
  CHECK(path("gb300-nvl72", "net1", "gpu0") == "port^ pcie^ pcie^ c2c");
  CHECK(path("{preset: gb200-nvl72, nodes: 2}", "host0/gpu0", "host1/cpu0") == "none");
  CHECK(path(irregular + "side_links: [[left, right]]", "gpu1", "gpu0") == "pcie^ internal^ pcie");

  const Read read("dgx2-v100");
  CHECK(MachineGraph(read.cluster.machine).cpu_of(read.id("net7")) == read.id("cpu1"));
}

TEST_CASE("a bad topology says where and why") {
  check_refused("hgx-h10", "hgx-h100");
  check_refused("gpu: h100\ngpus: 2\nnvlnk: {mesh: 1}", "test.yaml:3: nvlnk: unknown key");
  check_refused("gpus: 2", "the GPU needs a model");
  check_refused("{gpu: h100, gpus: 2, nodes: 2}", "has no NIC");
  check_refused("{gpu: h100, gpus: 2, pcie: gen9}", "gen1 to gen6");
  check_refused("{gpu: h100, gpus: 2, nvlink: {pairs: {0-2: 1}}}", "there is no GPU 2");
  check_refused("{gpu: h100, gpus: 2, nvlink: {pairs: {0-1: 1, 1-0: 1}}}", "already joined");
  check_refused("{gpu: h100, numa_nodes: [{devices: [gpu, nic]}]}", "no speed");
  check_refused("{gpu: h100, numa_nodes: [{devices: [gpu, {gpu, rank: 0}]}]}", "once each");
  check_refused("{gpu: h100, numa_nodes: [{devices: [{gpu, name: a, count: 2}]}]}", "two devices are named");
  check_refused("{gpu: h100, hosts: [{numa_nodes: {devices: gpu}}, {numa_nodes: {devices: gpu}}]}",
                "NVLink switch");
  check_refused("{preset: hgx-h100, gpus: 4}", "job.gpus_per_node");
  check_refused("{preset: hgx-h100, nodes: 131073}", "limit of 1048576");
  CHECK(Read("{preset: hgx-h100, nodes: 131072}").cluster.machines == 131072);
}

TEST_CASE("descriptions show the wiring and keep names as text") {
  const Read read(irregular);
  CHECK(to_dot(read.cluster).find(R"(label="a \"lab\" box")") != std::string::npos);
  CHECK(to_tree_text(read.cluster).find("   0   .   4   .       .\n") != std::string::npos);
  CHECK(to_tree_text(Read("hgx-h100").cluster).find("18 NVLinks, 450 GB/s") != std::string::npos);
}

}  // namespace
}  // namespace collsim::topology_test

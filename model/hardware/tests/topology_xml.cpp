#include <fmt/core.h>

#include "model/hardware/tests/topology_fixtures.hpp"

namespace collsim::topology_test {
namespace {

std::string system_of(const std::string& inside) { return "<system version='1'>\n" + inside + "</system>\n"; }

std::string cpu(int numa_id, const std::string& inside, int host = 1) {
  return fmt::format(
      "<cpu host_hash='0x{}' numaid='{}' affinity='0f,ff' arch='x86_64' vendor='GenuineIntel' familyid='6' "
      "modelid='143'>\n{}</cpu>\n",
      host, numa_id, inside);
}

std::string pci(const std::string& bus, const std::string& inside, const std::string& more = "") {
  return fmt::format("<pci busid='{}' link_speed='16.0 GT/s PCIe' link_width='8' {}>\n{}</pci>\n", bus, more,
                     inside);
}

std::string gpu(int dev, int rank, const std::string& inside = "", const std::string& more = "") {
  return pci(fmt::format("0:a{}:0.0", dev),
             fmt::format("<gpu dev='{}' sm='90' rank='{}' gdr='1'>{}</gpu>\n", dev, rank, inside), more);
}

std::string to_gpu(int dev, int count) {
  return fmt::format("<nvlink target='0:A{}:0.0' count='{}' tclass='0x030200'/>", dev, count);
}

std::string to_switch(int count) {
  return fmt::format("<nvlink target='0:ff:0.0' count='{}' tclass='0x068000'/>", count);
}

std::string nic(const std::string& attributes) { return "<nic><net " + attributes + "/></nic>\n"; }

Read read_xml(const std::string& cpus, const std::string& more = "") {
  return Read(TemporaryFile(system_of(cpus)).key() + more);
}

TEST_CASE("an NCCL dump keeps its order, numbers and rates") {
  const std::string card =
      pci("0:b0:0.0", nic("name='mlx5_4' dev='0' speed='100000' port='1' guid='0x5' latency='1.5' gdr='1'")) +
      pci("0:b0:0.1", nic("name='mlx5_5' dev='1' speed='0' port='2' guid='0x5'"));
  const Read read =
      read_xml(cpu(1, pci("0:1:0.0", gpu(3, 12, to_gpu(0, 2) + to_gpu(0, 4) + to_gpu(7, 6)) + card)) +
               cpu(0, gpu(0, 8, to_gpu(3, 6), "device='0x2335'")));
  CHECK(read.id("gpu3") < read.id("gpu0"));
  CHECK(read.cluster.job_gpus(2) == std::vector{read.id("gpu0"), read.id("gpu3")});
  CHECK(read.get<Gpu>("gpu0").model == "h200");
  CHECK(read.get<Cpu>("cpu1").cores == 12);                                // the bits of 0f,ff
  CHECK(read.uplink("gpu3").rate.gigabytes() == doctest::Approx(15.754));  // 8 x 16 Gb/s x 128/130 / 8
  CHECK(read.get<Port>("mlx5_4") == Port{0, 1, "0x5", Time::from_us(1.5), true});
  CHECK(read.uplink("mlx5_5").rate.gigabits() == 10);
  CHECK(read.parent("mlx5_4") == read.parent("mlx5_5"));
  CHECK(summarize(read.cluster).nvlinks_per_gpu == 6);  // GPU 7 is not in the file
  CHECK(read.cluster.network.kind == NetworkKind::infiniband);
  CHECK(read.warnings.messages().empty());
  check_round_trip(read.cluster);
}

TEST_CASE("the two levels of a Broadcom switch become one") {
  const auto switches = [](const std::string& upper, const std::string& lower) {
    const std::string ids = "vendor='0x1000' device='0xc030' subsystem_vendor='0x1000' subsystem_device=";
    return read_xml(cpu(0, pci("0:1:0.0", pci("0:2:0.0", gpu(0, 0), ids + lower), ids + upper)))
        .cluster.machine.all<PcieSwitch>()
        .size();
  };
  CHECK(switches("'0x0072'", "'0x100b'") == 1);
  CHECK(switches("'0x100b'", "'0x100b'") == 2);
}

TEST_CASE("a virtual interface under two NUMA nodes is two ports of one NIC") {
  const std::string eth = nic("name='eth0' dev='0' speed='10000' port='0' guid='0x0'");
  const std::string cpus = cpu(0, gpu(0, 0) + eth) + cpu(1, gpu(1, 1) + eth);
  const Read read = read_xml(cpus, "nodes: 2");
  CHECK(read.get<Port>("eth0") == read.get<Port>("eth0@cpu1"));
  CHECK(summarize(read.cluster).nics == 1);
  CHECK(read.warned("tcp is assumed"));
  check_round_trip(read.cluster);

  const Read refitted = read_xml(cpus, "nodes: 2\nnetwork: {kind: roce, nics_per_node: 2, speed: 100Gb/s}");
  CHECK(refitted.parent("nic1") == "cpu1");
  CHECK(refitted.get<Port>("net1").gdr);
  CHECK(!refitted.warned("network"));
}

TEST_CASE("several hosts in one file are one node") {
  const std::string links = to_switch(9) + to_switch(9) + "<c2c bw='40000' count='5'/>";
  const Read read = read_xml(cpu(0, gpu(0, 0, links), 1) + cpu(0, gpu(0, 1, links), 2));
  CHECK(summarize(read.cluster).hosts == 2);
  CHECK(read.cluster.gpus_per_node() == 2);
  CHECK(read.cluster.machine.all<NvSwitch>().size() == 1);
  CHECK(PciTree(read.cluster.machine).c2c(read.id("host1/gpu0"))->rate == 200_GBps);
  check_round_trip(read.cluster);
}

TEST_CASE("more NVLinks than a GPU has are cut down") {
  const Read read = read_xml(cpu(0, gpu(0, 0, to_switch(18) + to_switch(18))));
  CHECK(summarize(read.cluster).nvlinks_per_gpu == 18);
  CHECK(read.warned("gives 36 NVLinks"));
}

TEST_CASE("a hint file is filled in from the nearest preset") {
  const std::string devices = pci("0:9:0.0", "", "class='0x030200' device='0x2335'") +
                              pci("0:8:0.0", "", "class='0x030200' device='0x2335'") +
                              pci("0:7:0.0", "", "class='0x020700'");
  const std::string cpus = cpu(0, pci("0:1:0.0", devices));
  const Read read = read_xml(cpus, "nodes: 2");
  CHECK(read.id("gpu1") < read.id("gpu0"));  // by bus id
  CHECK(read.get<Gpu>("gpu0").model == "h200");
  CHECK(read.uplink("net0").rate.gigabits() == 400);
  CHECK(read.warned("topology.nvlink: {switch: 18} is assumed, as in the preset hgx-h200"));
  CHECK(read.warned("topology.network.speed: 400Gb/s is assumed"));
  CHECK(!read.warned("topology.gpu"));
  check_round_trip(read.cluster);

  const Read told =
      read_xml(cpus, "nodes: 2\nnvlink: {mesh: 6}\nnetwork: {speed: 200Gb/s}\ncpu: {memory: 99GB/s}");
  CHECK(summarize(told.cluster).nvlinks_per_gpu == 6);
  CHECK(told.uplink("net0").rate.gigabits() == 200);
  CHECK(told.get<Cpu>("cpu0") == Cpu{CpuVendor::intel, 6, 143, 0, 12, 99_GBps});
  CHECK(!told.warned("nvlink"));
  CHECK(!told.warned("speed"));
}

TEST_CASE("a hint file with no classes goes by the instance that it names") {
  const Read read = read_xml("<!-- for p4de.24xlarge --><cpu numaid='0'><pci busid='0:1:0.0'/></cpu>");
  CHECK(read.cluster.network.kind == NetworkKind::efa);
  CHECK(read.warned("topology.like: aws-p4d is assumed"));
}

TEST_CASE("NVLinks that target their own GPU are taken as bridges between neighbours") {
  const Read read = read_xml(cpu(0, gpu(0, 0, to_gpu(0, 12)) + gpu(1, 1, to_gpu(1, 12))));
  CHECK(summarize(read.cluster).nvlinks_per_gpu == 12);
  CHECK(read.warned("{pairs: {0-1: 12}} is assumed"));
}

TEST_CASE("an XML file that cannot be used says what it lacks") {
  const auto refused = [](const std::string& text, const std::string& words, const std::string& more = "") {
    check_refused(TemporaryFile(text).key() + more, words);
  };
  const std::string good = system_of(cpu(0, gpu(0, 0)));
  refused(system_of(cpu(0, pci("0:1:0.0", ""))), "does not say what its devices are");
  refused(system_of(cpu(0, gpu(0, 0, "<xgmi/>"))), "AMD");

  refused(system_of(cpu(0, gpu(0, 0) + gpu(1, 0))), "two GPUs have the rank 0");
  refused(system_of(cpu(0, gpu(0, 0, "<nvlink count='x'/>"))), ":4: nvlink.count: found");
  refused(good.substr(0, good.find("</cpu>")), "ends inside <cpu>");
  refused("<graphs/>", "graph dump");
  refused(good, "--format yaml", "gpus: 2");
  refused(good, "states every PCIe link", "pcie: gen5");
}

}  // namespace
}  // namespace collsim::topology_test

// Imported machines and fabrics whose files are damaged, partial or of several kinds at once.

#include <fmt/core.h>

#include <functional>

#include "tools/cli/tests/program.hpp"
#include "tools/cli/tests/resaved.hpp"

namespace collsim::cli {
namespace {

/// The matrix of GPUs with so many NVLinks between each two.
std::string nvlink_matrix(int gpus, const std::function<int(int, int)>& links) {
  std::string text;
  for (int a = 0; a < gpus; ++a) text += fmt::format("\tGPU{}", a);
  text += "\tCPU Affinity\tNUMA Affinity\n";
  for (int a = 0; a < gpus; ++a) {
    text += fmt::format("GPU{}", a);
    for (int b = 0; b < gpus; ++b)
      text += a == b ? "\t X " : links(a, b) == 0 ? "\tNODE" : fmt::format("\tNV{}", links(a, b));
    text += "\t0-31\t0\n";
  }
  return text;
}

Outcome converted(const std::string& text, const std::string& flags = "") {
  const Scratch scratch;
  Outcome outcome = sim("topo --format yaml " + scratch.write("machine", text) + " " + flags);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  outcome.out = replaced(outcome.out, scratch.path(""), "");
  return outcome;
}

TEST_CASE("a log gives the release of AWS's plugin") {
  const Scratch scratch;
  const auto plugin_sets = [&](const std::string& release) {
    const std::string log =
        "a:1:2 [0] NCCL INFO NCCL version 2.27.7+cuda12.8\n"
        "a:1:2 [0] NCCL INFO NET/OFI Initializing aws-ofi-nccl " +
        release +
        "\n"
        "a:1:2 [0] NCCL INFO NET/OFI Selected provider is efa, fabric is efa (found 32 nics)\n"
        "a:1:2 [0] NCCL INFO NET/OFI Running on p5.48xlarge platform\n"
        "a:1:2 [0] NCCL INFO Using network Libfabric\n"
        "a:1:2 [0] NCCL INFO comm 0x1 rank 0 nRanks 16 nNodes 2 localRanks 8 localRank 0\n";
    return sim_json("run --plan-only -b 1M -e 1M --topology " + scratch.write("run.log", log))
        .at("plan")
        .at("plugin")
        .at("env");
  };
  CHECK(plugin_sets("1.16.3").contains("NCCL_BUFFSIZE"));
  CHECK(!plugin_sets("1.9.2-aws").contains("NCCL_BUFFSIZE"));
}

TEST_CASE("wiring: a GPU of a matrix that has lost NVLinks is named, and the others stay on their switch") {
  for (const int left : {0, 8}) {
    const auto links = [&](int a, int b) { return a == 5 || b == 5 ? left : 12; };
    const Outcome outcome = converted(nvlink_matrix(8, links));
    CHECK(mentions(outcome.err, left == 0 ? "GPU 5 has no NVLink" : "GPU 5 has only 8 of 12 NVLinks"));
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
    CHECK(mentions(outcome.out, "gpu: a100"));
    CHECK(mentions(outcome.out, "7-switch: 12"));
    CHECK(mentions(outcome.out, "5-switch: 8") == (left > 0));
    CHECK(converted(nvlink_matrix(8, links), "--set nvlink.switch=12").err.empty());
  }
}

TEST_CASE("wiring: a board of four that has lost NVLinks is still that board") {
  // Six links to each of three peers make an H100, though no GPU here has more than 12 left.
  const Outcome off = converted(nvlink_matrix(4, [](int a, int b) { return a == 0 || b == 0 ? 0 : 6; }));
  CHECK(mentions(off.err, "GPU 0 has no NVLink"));
  CHECK(mentions(off.out, "gpu: h100"));
  CHECK(mentions(off.out, "preset hgx-h100-4"));
  const Outcome pair = converted(nvlink_matrix(4, [](int a, int b) { return a + b == 5 ? 3 : 4; }));
  CHECK(mentions(pair.err, "GPU 2 has only 11 of 12"));
  CHECK(mentions(pair.err, "GPU 3 has only 11 of 12"));
  CHECK(converted(nvlink_matrix(4, [](int, int) { return 4; })).err.empty());
  CHECK(converted(nvlink_matrix(4, [](int a, int b) { return a + b == 1 ? 12 : 0; })).err.empty());
}

TEST_CASE("wiring: a dump and a log's tree name such a GPU too") {
  std::string dump = R"(<system version="1"><cpu numaid="0">)";
  std::string log = "h:1:2 [0] NCCL INFO comm 0x1 rank 0 nRanks 3 nNodes 1 localRanks 3 localRank 0\n";
  const auto say = [&](const std::string& line) { log += "h:1:2 [0] NCCL INFO " + line + "\n"; };
  say("=== System : maxBw 24.0 totalBw 370.8 ===");
  say("CPU/0-0 (1/1/3)");
  for (int gpu = 0; gpu < 3; ++gpu) {
    const int links = gpu == 1 ? 16 : 18;
    dump += fmt::format(R"(<pci busid="0000:0{0}:00.0"><gpu dev="{0}" sm="90" rank="{0}">
        <nvlink target="0000:aa:00.0" count="{1}" tclass="0x068000"/></gpu></pci>)",
                        gpu, links);
    say(fmt::format("+ PCI[48.0] - GPU/0-{0}000 ({0})", gpu));
    say(fmt::format("              + NVL[{:.1f}] - NVS/0-0", 20.6 * links));
  }
  say("==========================================");
  for (const std::string& text : {dump + "</cpu></system>", log}) {
    const Outcome outcome = converted(text);
    CHECK(mentions(outcome.err, "GPU 1 has only 16 of 18 NVLinks"));
    CHECK(mentions(outcome.out, "2-switch: 18"));
  }
}

const std::string pair_matrix =
    "\tGPU0\tGPU1\tNIC0\tNIC1\tCPU Affinity\tNUMA Affinity\n"
    "GPU0\t X \tNV4\tPIX\tSYS\t0-7\t0\n"
    "GPU1\tNV4\t X \tSYS\tPIX\t8-15\t1\n"
    "NIC0\tPIX\tSYS\t X \tSYS\n"
    "NIC1\tSYS\tPIX\tSYS\t X \n"
    "NIC0: mlx5_0\nNIC1: mlx5_7\n";

TEST_CASE("wiring: a matrix reads the same where a terminal has glued its words together") {
  for (const char* tabbed : {"NIC1\tCPU", "GPU1\tNIC0", "GPU0\tGPU1", "Affinity\tNUMA", "SYS\t0-7",
                             "NV4\tPIX", "Affinity\nGPU0"}) {
    const std::string glued = replaced(replaced(tabbed, "\t", ""), "\n", "");
    CHECK_MESSAGE(converted(replaced(pair_matrix, tabbed, glued)).out == converted(pair_matrix).out, glued);
  }
}

TEST_CASE("wiring: a GPU stays beside its NIC where a container shows every GPU the same CPU") {
  const Scratch scratch;
  const std::string confined = replaced(replaced(pair_matrix, "0-7\t0", "0\t0-1"), "8-15\t1", "0\t0-1");
  const std::string unstated = replaced(confined, "0\t0-1", "N/A\tN/A");
  const std::string shown = sim("topo " + scratch.write("matrix", confined)).out;
  CHECK(mentions(shown, "2 NUMA nodes"));
  CHECK(mentions(shown, "switch1"));
  CHECK(shown == sim("topo " + scratch.write("matrix", unstated)).out);
}

TEST_CASE("wiring: a matrix beside a log gives the tree, and the log the rest") {
  const std::string log =
      "#  Rank  0 Group  0 Pid 1 on a device  0 [0x07] NVIDIA A40\n"
      "a:1:2 [0] NCCL INFO NET/IB : Using [0]mlx5_7:1/RoCE ; OOB eth0:192.0.2.1<0>\n"
      "a:1:2 [0] NCCL INFO Using network IB\n"
      "a:1:2 [0] NCCL INFO comm 0x1 rank 0 nRanks 6 nNodes 3 localRanks 2 localRank 0\n";
  const std::array reports{log + pair_matrix, pair_matrix + "\n" + log};
  for (const std::string& text : reports) {
    const std::string yaml = converted(text).out;
    for (const char* part : {"nodes: 3", "a40", "mesh: 4", "roce", "mlx5_7"})
      CHECK_MESSAGE(mentions(yaml, part), yaml);
    CHECK_FALSE(mentions(yaml, "mlx5_0"));
    CHECK_FALSE(mentions(yaml, "which is a guess"));
  }
  CHECK(mentions(converted(log + replaced(pair_matrix, "GPU1\tNV4", "GPU1\tNV2")).err, "without the matrix"));
  const std::string wider = replaced(log, "nNodes 3 localRanks 2", "nNodes 2 localRanks 3");
  CHECK(mentions(converted(wider + pair_matrix).err, "the matrix only 2"));
}

TEST_CASE("wiring: a hint file's tags may be bare") {
  const auto hint = [](const std::string& gpu, const std::string& nic) {
    return fmt::format(R"(<system version="1"><cpu numaid="0"><pci busid="0000:10:00.0" class="0x060400">
        <pci busid="0000:11:00.0" class="0x030200" device="0x26b9">{}</pci>
        <pci busid="0000:12:00.0" class="0x020700">{}</pci></pci></cpu></system>)",
                       gpu, nic);
  };
  const std::string plain = converted(hint("", "")).out;
  CHECK(mentions(plain, "infiniband"));
  for (const char* gpu : {"<gpu/>", R"(<gpu dev="0"/>)", R"(<gpu rank="0"/>)", R"(<gpu dev="0" sm="89"/>)"}) {
    for (const char* nic : {"<nic/>", "<nic><net/></nic>"})
      CHECK_MESSAGE(converted(hint(gpu, nic)).out == plain, hint(gpu, nic));
  }
  CHECK(mentions(converted(hint("<gpu/>", R"(<nic><net name="mlx5_bond_0" dev="3"/></nic>)")).out, "roce"));
}

TEST_CASE("wiring: an AWS instance with no GPUDirect RDMA is not given it") {
  const std::string hint = R"(<!-- g5.48xlarge --><system><cpu numaid="0"><pci busid="0:1"/></cpu></system>)";
  CHECK(mentions(converted(hint).out, "network.gdr: false"));
  CHECK(mentions(converted(replaced(hint, "g5.48", "p5.48")).out, "network.gdr: true"));
}

TEST_CASE("wiring: four NUMA nodes with the cores of one EPYC share its memory") {
  const Scratch scratch;
  const auto shown = [&](const std::string& affinity) {
    const std::string dump = fmt::format(
        R"(<system version="1"><cpu numaid="3" affinity="{}" arch="x86_64" vendor="AuthenticAMD" familyid="175"
        modelid="1"><pci busid="0000:01:00.0"><gpu dev="0" sm="80" rank="0"/></pci></cpu></system>)",
        affinity);
    return sim("topo " + scratch.write("dump", dump)).out;
  };
  // A Milan has up to 64 cores, and 204.8 GB/s.
  CHECK(mentions(shown("ff000000,ff000000"), "memory 51.2 GB/s"));          // 4 x 8 cores, two threads each
  CHECK(mentions(shown("ffffff00,00000000,00000000"), "memory 102 GB/s"));  // 4 x 24 cores: two sockets
  std::string four = nvlink_matrix(4, [](int, int) { return 4; });
  four = replaced(four, "0-31\t0", "48-63,112-127\t3");
  CHECK(mentions(sim("topo --set cpu=milan " + scratch.write("matrix", four)).out, "memory 51.2 GB/s"));
  four = replaced(four, "48-63,112-127", "999-0");  // no count of cores
  CHECK(mentions(sim("topo --set cpu=milan " + scratch.write("matrix", four)).out, "memory 51.2 GB/s"));
}

const std::string slurm_tree_yaml = R"(
- topology: hall
  tree:
    switches:
      - switch: a
        nodes: n[1-2]
      - switch: b
        nodes: [n3, n4]
      - switch: top
        children: a,b
)";
const std::string slurm_block_yaml = R"(
- topology: racks
  cluster_default: true
  block:
    block_sizes: [2, 4]
    blocks:
      - {block: x, nodes: "n[1-2]"}
      - {block: y, nodes: "n[3-4]"}
)";

TEST_CASE("wiring: Slurm's three ways to write a topology give the same fabric") {
  const std::string tree =
      converted("SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\nSwitchName=top Switches=a,b\n").out;
  const Outcome printed = converted(
      "me@login:~$ scontrol show topology\n"
      "SwitchName=a Level=0 LinkSpeed=1 Nodes=n[1-2] \nSwitchName=b Level=0 LinkSpeed=1 Nodes=n[3-4] \n"
      "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-4] Switches=a,b\nme@login:~$ ");
  CHECK(printed.out == tree);
  CHECK(printed.err.empty());
  CHECK(converted("---" + slurm_tree_yaml).out == tree);

  const std::string blocks = converted("BlockName=x Nodes=n[1-2]\nBlockName=y Nodes=n[3-4]\n").out;
  CHECK(converted("BlockName=x BlockIndex=0 Nodes=n[1-2] BlockSize=2\n"
                  "BlockName=y BlockIndex=1 Nodes=n[3-4] BlockSize=2\n"
                  "AggregatedBlock=x,y BlockIndex=2 Nodes=n[1-4] BlockSize=4\n")
            .out == blocks);
  CHECK(converted(slurm_block_yaml).out == blocks);
}

TEST_CASE("wiring: of Slurm's several topologies the default is taken, or the one that is named") {
  const std::string flat = "- topology: none\n  cluster_default: true\n  flat: true\n";
  const std::string both = slurm_tree_yaml + slurm_block_yaml;
  CHECK(mentions(converted(both).out, "fabric.topology: racks"));
  CHECK(converted(both, "--set fabric.topology=hall").out == converted(slurm_tree_yaml).out);
  CHECK(mentions(converted(flat + slurm_tree_yaml).out, "fabric.topology: hall"));
  const Scratch scratch;
  expect_refusal("topo --set fabric.topology=hal " + scratch.write("t", both), "one of hall, racks");
  const Outcome alone =
      sim("run --plan-only -e 8 --topology hgx-a100 --nodes 3 --fabric " + scratch.write("t", flat));
  CHECK(alone.status == 0);
  CHECK(mentions(alone.err, "every node is on one switch"));
}

}  // namespace
}  // namespace collsim::cli

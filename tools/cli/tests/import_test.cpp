#include <fmt/core.h>

#include <map>

#include "model/base/hostlist.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/import/importers.hpp"
#include "model/hardware/inspection.hpp"
#include "model/scenario/scenario.hpp"
#include "tools/cli/tests/program.hpp"
#include "tools/cli/tests/resaved.hpp"

namespace collsim::cli {
namespace {

using nlohmann::json;
using Strings = std::map<std::string, std::string>;

Strings assumed_in(const json& document) {
  Strings assumed;
  for (const json& one : document["assumed"]) assumed[one["key"]] = one["value"];
  return assumed;
}

std::string yaml_of(const std::string& arguments) {
  const Outcome outcome = sim("topo " + arguments + " --format yaml");
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return outcome.out.substr(outcome.out.find("format: 1"));
}

const std::string matrix_header = "\tGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\n";
const std::string matrix_gpus =
    "GPU0\t X \tNV4\tSYS\tPIX\t0-5\t2\n"
    "GPU1\tNV4\t X \tSYS\tPXB\t0-5\t2\n"
    "GPU2\tSYS\tSYS\t X \tSYS\t6-9\t5\n";
const std::string matrix =
    matrix_header + matrix_gpus + "NIC0\tPIX\tPXB\tSYS\t X \n\nNIC Legend:\n  NIC0: rocep9\n";

TEST_CASE("import: nvidia-smi's matrix gives the tree, and each assumption has a key that works") {
  const Scratch scratch;
  const std::string path = scratch.write("m", matrix);
  const json shown = sim_json("topo " + path);
  CHECK(shown["gpus"] == 3);
  CHECK(shown["nics"] == 1);
  CHECK(shown["numa_nodes"] == 2);
  CHECK(shown["nvlinks_per_gpu"].is_null());
  CHECK(assumed_in(shown) == Strings{{"gpu", "v100"},
                                     {"pcie", "gen3"},
                                     {"cpu", "skylake"},
                                     {"network.kind", "roce"},
                                     {"network.speed", "100Gb/s"},
                                     {"network.gdr", "true"}});
  CHECK(mentions(sim("topo " + path).out, "\n   │  └─ nic0"));  // two switches deep, beside GPU 0

  const json told = sim_json("topo " + path + " --set gpu=a40 --set network.gdr=false");
  CHECK(
      assumed_in(told) ==
      Strings{{"pcie", "gen4"}, {"cpu", "ice-lake"}, {"network.kind", "roce"}, {"network.speed", "200Gb/s"}});
  CHECK(mentions(yaml_of(path + " --set like=hgx-b200"), "b200"));
  CHECK(mentions(yaml_of(path + " --set pcie_gen=2"), "gen2"));

  const std::string run = "run --plan-only -b 1M -e 1M --topology " + path;
  CHECK(mentions(sim(run).err, "topology.gpu: v100 is assumed"));
  CHECK(!mentions(sim(run).err, "network.speed"));
  CHECK(mentions(sim(run + " --nodes 2").err, "topology.network.speed: 100Gb/s is assumed"));
}

TEST_CASE("import: a matrix reads the same however it was pasted") {
  const Scratch scratch;
  const std::string clean = yaml_of(scratch.write("m", matrix));
  for (const std::string& text :
       {replaced(matrix, "\t", "   "), replaced(matrix, "\t", "\xC2\xA0"), replaced(matrix, "\n", "\r\n"),
        replaced(matrix, "\n", "\n> "), replaced(matrix, "\tP", "\nP"), replaced(matrix, "\t", " | "),
        "$ nvidia-smi topo -m\n\x1b[4m" + matrix + "Is PIX good?\n", "\xEF\xBB\xBF" + matrix,
        as_utf16(matrix), matrix.substr(matrix_header.size()), matrix + matrix}) {
    CHECK_MESSAGE(yaml_of(scratch.write("m", text)) == clean, text);
  }
  CHECK(sim_json("topo " + scratch.write("m", matrix_gpus))["nics"].is_null());
  CHECK(sim_json("topo " + scratch.write("m", replaced("\n" + matrix, "\n", "\n# ") +
                                                  "\npreset: hgx-h100"))["gpus"] == 8);
}

TEST_CASE("import: a matrix with no NIC gets the preset's, beside its GPUs") {
  const Scratch scratch;
  const std::string path = scratch.write("m", "GPU0 X NV18 NV18\nGPU1 NV18 X NV18\nGPU2 NV18 NV18 X\n");
  const json shown = sim_json("topo " + path);
  CHECK(shown["nvlinks_per_gpu"] == 18);
  CHECK(shown["nics"] == 0);
  CHECK(assumed_in(shown)["network.nics_per_node"] == "3");
  CHECK(assumed_in(shown)["network.slot"] == "switch");
}

TEST_CASE("import: the GPU of a matrix is called a guess, with two ways to settle it") {
  const Scratch scratch;
  const std::string rows = "GPU0 X NV18 NV18\nGPU1 NV18 X NV18\nGPU2 NV18 NV18 X\n";
  const std::string run = "run --plan-only -b 1M -e 1M --topology " + scratch.write("m", rows);
  const std::string warning = sim(run).err;
  for (const char* part : {"h100 is assumed, which is a guess", "h20", "--set topology.gpu=b200"})
    CHECK_MESSAGE(mentions(warning, part), warning);
  CHECK(!mentions(sim(run + " --set topology.gpu=b200").err, "guess"));
  const std::string listed = scratch.write("m", rows + "GPU 0: NVIDIA B200 (UUID: GPU-1)\n");
  CHECK(assumed_in(sim_json("topo " + listed))["gpu"] == "b200");
}

TEST_CASE("import: a damaged matrix says what is wrong") {
  const Scratch scratch;
  const auto refused = [&](const std::string& text, const std::string& words) {
    expect_refusal("topo " + scratch.write("m", text), words);
  };
  refused(matrix.substr(0, matrix.find("GPU2\tSYS")), "more GPUs than rows");
  refused(replaced(matrix, "GPU1\tNV4", "GPU1\tNV2"), "m:3: cell 1 of this row differs");
  refused(replaced(matrix, "SYS\tPXB", "SYS\tPBX"), "before 'PBX'");
  refused("GPU0 X OK\nGPU1 OK X\n", "topo -p2p");
  refused(as_utf16(matrix).substr(2), "save it as UTF-8");
}

std::string log_of(const std::string& messages) {
  return replaced(messages, "\n", "\nn1:5:6 [0] NCCL INFO ");
}

const std::string short_log = log_of(R"(
NCCL version 2.21.5+cuda12.4
NCCL_MAX_NCHANNELS set by environment to 3.
NET/IB : Using [0]mlx5_3:1/RoCE [RO]; OOB eth0:192.0.2.1<0>
Using network IB
comm 0x1 rank 0 nRanks 6 nNodes 3 localRanks 2 localRank 0 MNNVL 0
3 coll channels, 0 collnet channels, 0 nvls channels, 2 p2p channels, 2 p2p channels per peer
Channel 00/0 : 1[1] -> 2[0] [send] via NET/IB/0)");

TEST_CASE("import: a log with NCCL's tree is a topology") {
  const Scratch scratch;
  const std::string path = scratch.write("log", short_log + log_of(R"(
=== System : maxBw 25.0 totalBw 82.4 ===
CPU/0-1 (1/2/-1)
+ PCI[48.0] - PCI/0-1000 (0)
              + PCI[48.0] - GPU/0-2000 (1)
                            + NVL[82.4] - GPU/0-9000
              + PCI[24.0] - NIC/0-3000
                            + NET[25.0] - NET/0-0 (0/1/1/25.000000)
+ PCI[48.0] - GPU/0-9000 (0)
              + NVL[82.4] - GPU/0-2000
==========================================)"));
  const json shown = sim_json("topo " + path);
  CHECK(shown["nodes"] == 3);
  CHECK(shown["nvlinks_per_gpu"] == 4);  // of 20.6 GB/s, which only Hopper has
  CHECK(assumed_in(shown) == Strings{{"gpu", "h100"}, {"cpu", "genoa"}});
  const std::string yaml = yaml_of(path);
  for (const char* part : {"roce", "200Gb/s", "mlx5_3", "gen4", "gdr: false"})
    CHECK_MESSAGE(mentions(yaml, part), yaml);
}

TEST_CASE("import: a log gives its settings, and its plan is set beside ours") {
  const Scratch scratch;
  const std::string path = scratch.write("log", short_log);
  const std::string run = "run --plan-only -b 1M -e 1M --topology ";
  CHECK(assumed_in(sim_json("topo " + path))["like"] == "hgx-h100");
  CHECK(sim_json(run + path)["ranks"] == 6);
  const std::string preset = run + "hgx-h100 --nodes 3 --gpus-per-node 2 --nccl-file " + path;
  CHECK(sim_json(preset)["plan"]["channels"] == 3);
  CHECK(!mentions(sim(preset).err, "differs in the channels"));
  CHECK(mentions(sim(preset).err, "the log has roce, and this run infiniband"));
  CHECK(mentions(sim(preset).err, "GPUDirect RDMA: the log has it off"));
  CHECK(mentions(sim(run + path + " --set nccl.env.NCCL_MAX_NCHANNELS=1").err,
                 "channels: the log has 3, and this run 1"));
  CHECK(!mentions(sim(run + path + " --nccl-file none").err, "differs"));
  CHECK(mentions(sim(run + path + " --nodes 2").err, "is not compared"));
  const std::string two_runs = scratch.write("two", short_log + replaced(short_log, "to 3.", "to 5."));
  CHECK(mentions(sim(run + two_runs).err, "NCCL_MAX_NCHANNELS: the log has several values"));
  expect_refusal("topo " + scratch.write("log", log_of("\ncudaDriverVersion 1")), "shows no ranks");
}

TEST_CASE("import: settings come from nccl.conf or a script") {
  const Scratch scratch;
  Warnings warnings;
  const auto settings_in = [&](const std::string& text, const std::string& more = "") {
    scratch.write("env", text);
    const std::string yaml = "{topology: hgx-h100, nccl: {file: env" + more + "}}";
    Strings settings;
    for (const auto& [name, value] :
         read_scenario(parse_yaml(yaml, scratch.path("s.yaml")), warnings).nccl.given)
      settings[name] = value.as_text();
    return settings;
  };
  CHECK(settings_in(
            "# ours\r\nNCCL_ALGO=ring;allreduce:tree\r\nNCCL_IB_HCA==mlx5_0\r\nNCCL_THREAD_THRESHOLDS=1 2 3 "
            "4 5 6") == Strings{{"NCCL_ALGO", "ring;allreduce:tree"},
                                {"NCCL_IB_HCA", "=mlx5_0"},
                                {"NCCL_THREAD_THRESHOLDS", "1 2 3 4 5 6"}});
  CHECK(settings_in(R"(N=4; export NCCL_MIN_NCHANNELS=$N NCCL_PROTO="${P:-Simple}"  # NCCL_NET=Socket
echo NCCL_P2P_DISABLE=1
export NCCL_NVLS_ENABLE=0; unset NCCL_NVLS_ENABLE
setenv NCCL_PXN_DISABLE 1
NCCL_CROSS_NIC=1 mpirun -x PATH -x 'NCCL_ALGO=Tree' \
  -x NCCL_BUFFSIZE=8192 ./all_reduce_perf
srun --export=ALL,NCCL_NTHREADS=256 x)") == Strings{{"NCCL_MIN_NCHANNELS", "4"},
                                                    {"NCCL_PROTO", "Simple"},
                                                    {"NCCL_PXN_DISABLE", "1"},
                                                    {"NCCL_CROSS_NIC", "1"},
                                                    {"NCCL_ALGO", "Tree"},
                                                    {"NCCL_BUFFSIZE", "8192"},
                                                    {"NCCL_NTHREADS", "256"}});
  CHECK(settings_in("NCCL_ALGO=Ring\nNCCL_PROTO=LL", ", env: {NCCL_ALGO: Tree}") ==
        Strings{{"NCCL_ALGO", "Tree"}, {"NCCL_PROTO", "LL"}});
  CHECK(warnings.messages().empty());

  CHECK(settings_in("NCCL_ALGO=Ring\nNCCL_ALGO=Tree")["NCCL_ALGO"] == "Ring");
  CHECK(settings_in("export NCCL_ALGO=Ring\nexport NCCL_ALGO=Tree")["NCCL_ALGO"] == "Tree");
  CHECK(settings_in("export NCCL_BUFFSIZE=$((1 << 20))").empty());
  CHECK(mentions(warnings.messages().at(2), "env:1: NCCL_BUFFSIZE: only a shell"));
}

TEST_CASE("import: host lists expand as Slurm's do, within a limit") {
  const std::vector<std::string> names = expand_hostlist("a[08-10,3],r[1-2]n[1-2],login", 9, {});
  CHECK(to_hostlist(names) == "a[08-10,3],r1n[1-2],r2n[1-2],login");
  expect_input_error([] { expand_hostlist("a[1-999999999]b[1-999999999]", 9, {}); }, {"too many"});
  for (const char* list : {"a[1-", "a]", "a[3-1]", "a[]", "a[1[2]]"})
    expect_input_error([&] { expand_hostlist(list, 9, {}); }, {"expected names"});
}

TEST_CASE("import: Slurm's topology.conf is a fabric, whose hosts have names") {
  const Scratch scratch;
  const std::string path = scratch.write("t",
                                         "# racks\nSwitchName=l1 Nodes=g[3-4]\nswitchname=l2 \\\n "
                                         "nodes=g1,g2\nSwitchName=top Switches=l[1-2]\n");
  const std::string written =
      scratch.write("w",
                    "{name: hgx-h100, preset: hgx-h100, nodes: 4, fabric: {oversubscription: 4, switches: "
                    "{l1: {nodes: 0-1}, l2: {nodes: 2-3}, top: {switches: [l1, l2]}}}}");
  CHECK(yaml_of("hgx-h100 --set fabric=" + path + " --set fabric.oversubscription=4") == yaml_of(written));
  const json shown = sim_json("topo " + path);
  CHECK(shown["fabric"]["hosts"] == json{"g3", "g4", "g1", "g2"});
  CHECK(shown["gpus"].is_null());
  CHECK(assumed_in(shown)["fabric.oversubscription"] == "1");

  const std::string run = "run --topology hgx-h100 --gpus-per-node 1 -b 1M -e 1M --fabric " + path;
  const auto results = [&](const std::string& more) { return sim_json(run + more)["results"]; };
  CHECK(results(" --set job.placement=g[2-3]") == results(" --set job.placement=3,0"));
  CHECK(results(" --set job.placement=g[2-3]") != results(" --set job.placement=g[3-4]"));
  CHECK(results(" --set faults={\"node\":\"g1\",\"gdr\":false}") ==
        results(" --set faults={\"node\":2,\"gdr\":false}"));
  expect_refusal(run + " --set job.placement=g9", "'g9' is not among the fabric's hosts");
  expect_refusal(run + " --nodes 5", "lists 4 hosts");
}

TEST_CASE("import: Slurm's blocks get a switch that joins them") {
  const Scratch scratch;
  const std::string path =
      scratch.write("t", "BlockName=a Nodes=t[1-2]\nBlockName=b Nodes=t[2-4]\nBlockSizes=2\n");
  const json shown = sim_json("topo gb200-nvl72 --set nodes_per_domain=2 --set fabric=" + path);
  CHECK(shown["nodes"] == 4);
  CHECK(assumed_in(shown)["fabric.switches.root"] == "{switches: [a, b]}");
  CHECK(mentions(shown["warnings"].at(0), "'t2' is listed again"));
  expect_refusal("topo " + scratch.write("t", "SwitchName=a Node=t1"), "t:1: found 'Node'");
}

/// Two H100s, of which the first shares a switch with a NIC.
void make_sysfs(const Scratch& scratch) {
  namespace fs = std::filesystem;
  const auto put = [&](const std::string& name, const std::string& text) {
    fs::create_directories(fs::path(scratch.path(name)).parent_path());
    scratch.write(name, text + "\n");
  };
  const auto device = [&](const std::string& below, const Strings& attributes) {
    const std::string folder = "devices/pci0000:00/" + below;
    Strings all = attributes;
    all.insert({{"max_link_speed", "32.0 GT/s PCIe"}, {"max_link_width", "16"}, {"numa_node", "0"}});
    for (const auto& [name, text] : all) put(fmt::format("{}/{}", folder, name), text);
    fs::create_directories(scratch.path("bus/pci/devices"));
    fs::create_directory_symlink(scratch.path(folder),
                                 scratch.path("bus/pci/devices") / fs::path(below).filename());
    return scratch.path(folder);
  };
  const Strings h100{{"class", "0x030200"}, {"vendor", "0x10de"}, {"device", "0x2330"}};
  const std::string upper = "0000:00:01.0/0000:01:00.0";
  device(upper, {{"class", "0x060400"}});
  device(upper + "/0000:02:00.0/0000:0a:00.0", h100);
  device("0000:00:02.0", {{"class", "0x060400"}, {"max_link_speed", "16.0 GT/s PCIe"}});
  device("0000:00:02.0/0000:0b:00.0", h100);
  const std::string nic = device(upper + "/0000:02:01.0/0000:04:00.0", {{"class", "0x020000"}});
  for (const auto& [port, state] : Strings{{"1", "4: ACTIVE"}, {"2", "1: DOWN"}}) {
    for (const auto& [name, text] :
         Strings{{"state", state}, {"rate", "200 Gb/sec (4X HDR)"}, {"link_layer", "Ethernet"}})
      put(fmt::format("class/infiniband/mlx5_6/ports/{}/{}", port, name), text);
  }
  fs::create_directory_symlink(nic, scratch.path("class/infiniband/mlx5_6/device"));
  put("devices/system/node/node0/cpumap", "00000000,000000ff");
  put("devices/system/cpu/modalias", "cpu:type:x86,ven0002fam0019mod0011:feature:,0000");
}

TEST_CASE("import: a machine is detected from sysfs and nvidia-smi") {
  const Scratch scratch;
  const std::string root = scratch.path("");
  expect_refusal("topo --detect --sysfs " + root, "no NVIDIA GPU");
  make_sysfs(scratch);
  const json shown = sim_json("topo --detect --sysfs " + root);
  CHECK(shown["gpus"] == 2);
  CHECK(shown["nics"] == 1);
  CHECK(assumed_in(shown) == Strings{{"nvlink", "{switch: 18}"}, {"cpu", "genoa"}, {"network.gdr", "true"}});
  const std::string table = sim("topo --sysfs " + root).out;
  for (const char* part : {"8 threads", "│     └─ mlx5_6", "200 Gb/s", "gen4 x16", "Network: roce"})
    CHECK_MESSAGE(mentions(table, part), table);

  const auto detect = [](const std::string& sysfs, const NvidiaSmiOutput& smi) {
    Warnings warnings;
    return inspect_cluster(load_topology_source(detect_topology(sysfs, smi), "", Value()), {}, warnings);
  };
  CHECK(detect(root, {"00000000:0B:00.0, NVIDIA H100", "GPU0 X"}).counts.gpus == 1);  // as in a container
  const NvidiaSmiOutput smi{"00000000:0A:00.0, NVIDIA H200\n00000000:0B:00.0, NVIDIA H200\n",
                            "GPU0 X NV4\nGPU1 NV4 X"};
  CHECK(summarize(detect(root, smi).cluster).nvlinks_per_gpu == 4);
  CHECK(
      mentions(to_yaml(detect(scratch.path("class"), smi).cluster), "h200"));  // with no PCI devices in sight
}

}  // namespace
}  // namespace collsim::cli

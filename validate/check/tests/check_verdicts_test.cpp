#include "validate/check/tests/checked_log.hpp"

namespace collsim::check {
namespace {

const std::string one_size = "-b 1G -e 1G";

/// What `nvidia-smi topo -m` prints, given the cell of each pair of GPUs.
std::string smi_matrix(int gpus, const auto& cell) {
  std::string text;
  for (int gpu = 0; gpu < gpus; ++gpu) text += fmt::format("\tGPU{}", gpu);
  text += "\tCPU Affinity\n";
  for (int row = 0; row < gpus; ++row) {
    text += fmt::format("GPU{}", row);
    for (int column = 0; column < gpus; ++column)
      text += fmt::format("\t{}", row == column ? "X" : cell(row, column));
    text += "\t0-31\n";
  }
  return text;
}

std::string verbs_line(int nics) {
  std::string text = "NET/IB : Using";
  for (int nic = 0; nic < nics; ++nic) text += fmt::format(" [{0}]mlx5_{0}:1/IB", nic);
  return text + " [RO]; OOB eth0:192.0.2.1<0>\n";
}

TEST_CASE("check finds slowness in a band of sizes, or in place") {
  const auto with_band = [](const std::string& sizes, double slowdown, double in_place = 1) {
    return Checked(SimulatedLog{.sizes = sizes, .slowdown = slowdown, .in_place = in_place}.log() +
                   SimulatedLog{.sizes = "-b 2G -e 8G -f 2"}.table());
  };
  const Checked middle = with_band("-b 1M -e 4M -f 2", 5);
  CHECK(middle.outcome.status == 3);
  CHECK(middle.says("summary", "from 1MiB to 4MiB a call takes 5.00 times"));
  CHECK(with_band("-b 8 -e 8K -f 32", 5).verdicts() == "slow");
  CHECK(with_band("-b 64M -e 256M -f 2", 2).verdicts() == "slow");
  CHECK(with_band("-b 256M -e 256M", 5).verdicts() == "slow");
  CHECK(with_band("-b 1M -e 4M -f 2", 1, 5).says("summary", "an in-place call takes 5.00 times"));
  // Healthy clusters have such spikes.
  CHECK(with_band("-b 16K -e 16K", 10).verdicts() == "normal");
  CHECK(with_band("-b 1M -e 8M -f 2", 3).verdicts() == "normal");

  CHECK(Checked(SimulatedLog{.sizes = one_size, .in_place = 1.4}.log()).verdicts() == "slow");
  CHECK(Checked(SimulatedLog{.sizes = one_size, .slowdown = 1.12, .in_place = 1.1}.log()).verdicts() ==
        "normal");
}

TEST_CASE("check gives no verdict on a GPU that it does not know") {
  for (const char* gpu : {"", "AMD Instinct MI325X", "NVIDIA Z9000"}) {
    const Checked checked(SimulatedLog{.gpu = gpu, .sizes = one_size, .slowdown = 1.5}.log());
    CHECK(checked.outcome.status == 4);
    CHECK(checked.verdicts() == "unknown");
    CHECK(checked.run["points"][0]["standing"] == "unknown");
  }
  const std::string unnamed = SimulatedLog{.gpu = "", .sizes = one_size}.log();
  CHECK(Checked(unnamed, "--topology hgx-h100").verdicts() == "normal");
  CHECK(Checked(unnamed, "--set topology.gpu=h100").verdicts() == "normal");
  CHECK(Checked(unnamed + "Segmentation fault\n").verdicts() == "failed");
  CHECK(Checked(SimulatedLog{.gpu = "", .sizes = one_size, .slowdown = 2000}.log()).verdicts() == "slow");
  CHECK(Checked(SimulatedLog{.gpu = "AMD Instinct MI325X", .sizes = one_size}.log(), "--topology hgx-h100")
            .verdicts() == "unknown");

  const Scratch scratch;
  const std::string matrix = scratch.write("matrix.txt", smi_matrix(8, [](int, int) { return "NV18"; }));
  CHECK(sim("check " + scratch.write("unnamed.log", unnamed) + " --topology " + matrix).status == 4);
  const std::string b200 = SimulatedLog{.gpu = "NVIDIA B200", .sizes = one_size}.log();  // at an H100's speed
  CHECK(sim("check " + scratch.write("b200.log", b200) + " --verdict-only --topology " + matrix).status == 3);
}

TEST_CASE("check gives no verdict that a flag of nccl-tests could explain") {
  const auto with = [](const std::string& flags, double slowdown) {
    return Checked("+ mpirun all_reduce_perf -b 1G " + flags + "\n" +
                       SimulatedLog{.sizes = one_size, .slowdown = slowdown}.log(),
                   "--verdict-only");
  };
  for (const std::string flag : {"-u", "-D", "-x", "-a"}) {
    const Checked checked = with(flag + " 2", 2);
    CHECK(checked.outcome.status == 4);
    CHECK(checked.says("summary", "(" + flag + ")"));
  }
  CHECK(with("-R 0 -a 1 -G 0", 1).verdicts() == "normal");
  CHECK(with("-z 1", 1).verdicts() == "normal");
  CHECK(with("-a 3", 6).verdicts() == "slow");
  CHECK(with("-R 2 -G 10", 2).verdicts() == "slow");
  CHECK(with("-R 2 -D 1", 6).verdicts() == "unknown");
  const Checked both(SimulatedLog{.sizes = one_size, .slowdown = 2}.log() +
                         "# Collective test starting: hypercube_perf\n" +
                         SimulatedLog{.sizes = one_size}.log(),
                     "--verdict-only");
  CHECK(both.verdicts() == "slow unknown");
  CHECK(both.outcome.status == 3);
}

TEST_CASE("check places the log's hosts on the fabric") {
  const Scratch scratch;
  const auto on_leaves = [&](const char* first, const char* second) {
    const std::string file = scratch.write(
        "topology.conf",
        fmt::format("SwitchName=a Nodes={}\nSwitchName=b Nodes={}\nSwitchName=top Switches=a,b\n", first,
                    second));
    return sim("check " + scratch.path("run.log") +
               " --verdict-only --set topology.fabric.oversubscription=8 --set topology.fabric.file=" + file);
  };
  scratch.write("run.log", SimulatedLog{.nodes = 2, .sizes = one_size, .slowdown = 3}.log());
  CHECK(on_leaves("host0.lab,host5", "host1.lab,host6").status == 0);
  CHECK(on_leaves("host5,host6", "host0,host1").status == 3);
  CHECK(mentions(on_leaves("x1,x2", "x3,x4").out, "the fabric has no host 'host0'"));
}

TEST_CASE("check takes the wiring that the log's file shows") {
  const SimulatedLog mesh{
      .gpu = "NVIDIA A100-SXM4-40GB", .sizes = one_size, .gpus = 2, .machine = "hgx-a100-4"};
  CHECK(Checked(mesh.log(), "--verdict-only").verdicts() == "slow");
  CHECK(Checked(smi_matrix(4, [](int, int) { return "NV4"; }) + mesh.log()).verdicts() == "normal");

  SimulatedLog bridged{.flags = "--set topology.gpu=a100 --set topology.gpus=2 --set topology.nvlink.mesh=12",
                       .gpu = "NVIDIA A100 80GB PCIe",
                       .sizes = one_size,
                       .gpus = 2,
                       .machine = "pcie"};
  const Checked cards(bridged.log() +
                      smi_matrix(4, [](int a, int b) { return a / 2 == b / 2 ? "NV12" : "SYS"; }));
  CHECK(cards.verdicts() == "normal");
  CHECK(cards.outcome.err.find("no NVLink") == std::string::npos);
  CHECK(Checked(bridged.log()).verdicts() == "fast");
  bridged.nccl_lines = "24 coll channels, 32 p2p channels, 32 p2p channels per peer";
  CHECK(Checked(bridged.log()).verdicts() == "normal");
  bridged.nccl_lines = R"(=== System : maxBw 240.0 totalBw 240.0 ===
CPU/0-0 (1/1/2)
+ PCI[24.0] - GPU/0-1000 (0)
              + NVL[240.0] - GPU/0-2000
+ PCI[24.0] - GPU/0-2000 (1)
              + NVL[240.0] - GPU/0-1000
==========================================)";
  CHECK(Checked(bridged.log()).verdicts() == "normal");
}

TEST_CASE("check names a GPU that has lost its NVLinks, and expects them") {
  const std::string whole = smi_matrix(8, [](int, int) { return "NV18"; });
  const std::string lost = smi_matrix(8, [](int a, int b) { return a == 5 || b == 5 ? "SYS" : "NV18"; });
  const SimulatedLog run{.flags = "--set faults.nvlink=gpu5 --set faults.down=true",
                         .sizes = "-b 64M -e 64M"};
  const Checked checked(run.log() + whole + lost);
  CHECK(checked.verdicts() == "slow");
  CHECK(checked.cause(0)["cause"] == "NVLinks lost");
  CHECK(checked.cause(0)["detail"] == "GPU5 with no NVLink");
  const SimulatedLog mesh{.flags = "--set faults.nvlink=[gpu0,gpu1] --set faults.down=true",
                          .sizes = "-b 64M -e 64M",
                          .gpus = 2,
                          .machine = "hgx-h100-4"};
  const Checked off_the_mesh(mesh.log() +
                             smi_matrix(4, [](int a, int b) { return a == 1 || b == 1 ? "SYS" : "NV6"; }));
  CHECK(off_the_mesh.cause(0)["detail"] == "GPU1 with no NVLink");
  const std::string thin = smi_matrix(8, [](int a, int b) { return a == 2 || b == 2 ? "NV16" : "NV18"; });
  CHECK(mentions(Checked(thin + SimulatedLog{.sizes = one_size}.log()).outcome.err,
                 "GPU2 with 16 of 18 NVLinks"));
}

TEST_CASE("a log's channels and NICs overrule a guess at the machine") {
  const SimulatedLog half_a_board{.gpu = "NVIDIA A100-SXM4-80GB",
                                  .sizes = one_size,
                                  .nccl_lines = "8 coll channels, 8 p2p channels, 8 p2p channels per peer",
                                  .gpus = 2,
                                  .machine = "hgx-a100-4"};
  CHECK(Checked(half_a_board.log()).run["machine"] == "hgx-a100-4");

  SimulatedLog two_nics{.nodes = 2,
                        .flags = "--set topology.network.nics_per_node=2",
                        .sizes = "-b 256M -e 256M",
                        .nccl_lines = verbs_line(2) + "Using network IB"};
  const std::string log = two_nics.log();
  CHECK(Checked(log).verdicts() == "normal");
  CHECK(Checked(log).says("doubts", "2 NICs a node"));
  CHECK(Checked(log, "--verdict-only --topology hgx-h100").verdicts() == "slow");
  const Checked unequal("host1:9:9 [0] NCCL INFO " + verbs_line(8) + log, "--verdict-only");
  CHECK(unequal.verdicts() == "slow");
  CHECK(unequal.says("notes", "2 of 8 NICs on 'host0'"));
}

}  // namespace
}  // namespace collsim::check

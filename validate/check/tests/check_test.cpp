#include <fmt/core.h>

#include <iostream>

#include "validate/check/tests/checked_log.hpp"

namespace collsim::check {
namespace {

using nlohmann::json;

TEST_CASE("check reads the job from the log, and states what it assumes") {
  const Checked checked(SimulatedLog{.nodes = 2, .noise = 0.03}.log());
  CHECK(checked.outcome.status == 0);
  CHECK(checked.run["collective"] == "all_reduce");
  CHECK(checked.run["ranks"] == 16);
  CHECK(checked.run["machine"] == "hgx-h100");
  CHECK(checked.run["verdict"] == "normal");
  CHECK(checked.run["causes"].empty());
  CHECK(checked.says("assumptions", "8 x 400Gb/s infiniband"));
  CHECK(checked.says("assumptions", "topology.network.speed"));
  REQUIRE(checked.run["points"].size() == 12);
  for (const json& point : checked.run["points"]) {
    CHECK(point["measured_us"].get<double>() ==
          doctest::Approx(point["predicted_us"].get<double>()).epsilon(0.04));
    CHECK(point["expected_min_us"] < point["predicted_us"]);
    CHECK(point["expected_max_us"] > point["predicted_us"]);
    CHECK(point["judged"] == (point["size_bytes"] >= 1 << 30));
  }
}

TEST_CASE("check's verdict rests on the large sizes, unless others are far out") {
  const SimulatedLog small{.sizes = "-b 1K -e 1M -f 4", .slowdown = 3};
  const Checked slow_start(small.log() + SimulatedLog{.sizes = "-b 256M -e 4G"}.table());
  CHECK(slow_start.run["verdict"] == "normal");
  CHECK(slow_start.says("notes", "6 sizes from 1KiB to 1MiB"));
  CHECK(slow_start.run["doubts"].empty());
  CHECK(Checked(small.log(), "--verdict-only").says("doubts", "no size of 64MiB or more"));

  const Checked both(SimulatedLog{.slowdown = 1.5}.log() + SimulatedLog{.slowdown = 0.6}.log(),
                     "--verdict-only");
  CHECK(both.outcome.status == 3);
  CHECK(both.run["verdict"] == "slow");
  CHECK(both.run["causes"].empty());
  CHECK(both.runs.at(1)["verdict"] == "fast");
}

TEST_CASE("check finds a planted fault under noise") {
  const std::vector<std::tuple<int, std::string, std::string>> faults{
      {1, "--set topology.p2p=false", "peer-to-peer off"},
      {1, "--set nccl.env.NCCL_NVLS_ENABLE=0", "NVLS off"},
      {1, "--set nccl.env.NCCL_MAX_CTAS=4", "too few channels"},
      {1, "--set faults.nvlink=gpu5 --set faults.speed=37%", "one slow link"},
      {2, "--set topology.network.gdr=false", "GPUDirect off"},
      {2, "--set nccl.env.NCCL_IB_DISABLE=1", "TCP in place of RDMA"},
      {2, "--set topology.network.nics_per_node=2", "NICs unused"}};
  for (const auto& [nodes, flags, cause] : faults) {
    const Checked checked(SimulatedLog{.nodes = nodes,
                                       .flags = flags,
                                       .sizes = nodes == 1 ? "-b 16K -e 1G -f 4" : "-b 64K -e 256M -f 16",
                                       .noise = 0.04}
                              .log());
    const std::string& planted = cause;
    INFO(planted);
    CHECK(checked.outcome.status == 3);
    // Inside a node, few channels give the curve of slow NVLinks, and are the rarer of the two.
    const json found = checked.cause(planted == "too few channels" ? 1 : 0);
    CHECK(found["cause"] == planted);
    CHECK(found["place"] == 1);
    CHECK(found["fits"] == true);
  }
}

TEST_CASE("check shows a tie where one size cannot tell causes apart") {
  const Checked checked(SimulatedLog{.nodes = 2, .sizes = "-b 128M -e 128M", .slowdown = 3}.log());
  CHECK(checked.cause(0)["tied"] == true);
  CHECK(checked.cause(1)["place"] == 1);
  CHECK(checked.says("doubts", "the network is assumed"));
}

TEST_CASE("on a job that is screened, a cause's curve is what sim run predicts") {
  const Checked checked(
      SimulatedLog{.nodes = 8, .flags = "--set topology.network.gdr=false", .sizes = "-b 1K -e 4G -f 16"}
          .log());
  CHECK(checked.cause(0)["cause"] == "GPUDirect off");
  // The log has the same predictions, rounded to 0.01 us.
  CHECK(checked.cause(0)["misfit"].get<double>() < 1e-3);
}

TEST_CASE("check says so when no suspect fits") {
  // Nothing that slows a link or a channel makes a call of 1 KiB eight times as long.
  const Checked checked(SimulatedLog{.slowdown = 8}.log());
  CHECK(checked.says("notes", "none of the usual suspects"));
  for (const json& cause : checked.run["causes"]) CHECK(cause["fits"] == false);
}

TEST_CASE("check points out a delay that its first cause does not explain") {
  const SimulatedLog large{.flags = "--set nccl.env.NCCL_MAX_CTAS=4", .sizes = "-b 4M -e 1G -f 4"};
  const auto with_small = [&](double slowdown) {
    const SimulatedLog small{.flags = large.flags, .sizes = "-b 1K -e 1K", .slowdown = slowdown};
    return Checked(small.log() + large.table());
  };
  CHECK(with_small(4).says("notes", "at 1KiB a call takes 4.0 times as long as the first cause explains"));
  CHECK_FALSE(with_small(1).says("notes", "first cause"));
}

TEST_CASE("what NCCL logs is evidence, and lowers no expectation") {
  const SimulatedLog sockets{.nodes = 2,
                             .flags = "--set nccl.env.NCCL_IB_DISABLE=1",
                             .sizes = "-b 16M -e 64M -f 4",
                             .nccl_lines = "NCCL_IB_DISABLE set by environment to 1.\nUsing network Socket"};
  const std::string log = sockets.log();
  const Checked checked(log);
  CHECK(checked.run["verdict"] == "slow");
  REQUIRE(checked.run["causes"].size() == 1);
  CHECK(checked.cause(0)["cause"] == "TCP in place of RDMA");
  CHECK(checked.cause(0)["in_log"] == true);
  CHECK(mentions(checked.cause(0)["evidence"].get<std::string>(), "NCCL_IB_DISABLE=1"));
  CHECK(Checked(log, sockets.flags).run["verdict"] == "normal");

  const Checked ring(SimulatedLog{
      .flags = "--set nccl.env.NCCL_ALGO=Ring",
      .nccl_lines = "NCCL_ALGO set by environment to Ring\nNCCL_MAX_NCHANNELS set by environment to 32"}
                         .log());
  CHECK(ring.run["verdict"] == "normal");
  CHECK(ring.says("assumptions", "NCCL_ALGO=Ring"));
  CHECK(ring.says("notes", "NCCL_MAX_NCHANNELS=32"));
}

TEST_CASE("check names the setting under which a slow run would be normal") {
  const Checked checked(SimulatedLog{.flags = "--set nccl.env.NCCL_ALGO=Ring", .sizes = "-b 4G -e 4G"}.log());
  CHECK(checked.run["verdict"] == "slow");
  CHECK(checked.says("doubts", "would be normal with --set nccl.env.NCCL_ALGO=Ring"));
}

TEST_CASE("NCCL's lines rule suspects out") {
  const Checked checked(
      SimulatedLog{.nodes = 2,
                   .flags = "--set topology.network.gdr=false",
                   .sizes = "-b 1G -e 1G",
                   .nccl_lines = "Using network IB\nChannel 00/0 : 7[7] -> 8[0] [send] via NET/IB/0/GDRDMA"}
          .log());
  CHECK(checked.says("notes", "rule out: GPUDirect off, TCP"));
  CHECK_FALSE(checked.says("causes", "GPUDirect off"));
}

TEST_CASE("check answers for a bare table, on standard input") {
  const Scratch scratch;
  const RedirectedInput table(
      scratch.write("table", SimulatedLog{.nodes = 2, .sizes = "-b 1G -e 4G"}.table()));
  const Outcome outcome = sim("check -");
  CHECK(outcome.status == 4);
  CHECK(mentions(outcome.out, "all_reduce on 16 GPUs, 2 nodes of hgx-h100"));
  CHECK(mentions(outcome.out, "verdict: unknown: the log does not name the GPU"));
}

TEST_CASE("check joins runs of one size, and is less sure of PCIe hosts") {
  const auto one = [](const char* sizes) {
    return SimulatedLog{.gpu = "NVIDIA L40S", .sizes = sizes, .slowdown = 20}.log();
  };
  const Checked checked(one("-b 64M -e 64M") + one("-b 128M -e 128M"), "--verdict-only");
  CHECK(checked.runs.size() == 1);
  CHECK(checked.run["points"].size() == 2);
  CHECK(checked.says("doubts", "PCIe"));
}

TEST_CASE("check says that it expects the scenario's faults") {
  const SimulatedLog faulty{.flags = "--set faults.nvlink=gpu1 --set faults.speed=50%",
                            .sizes = "-b 1G -e 1G"};
  const Checked checked(faulty.log(), faulty.flags);
  CHECK(checked.run["verdict"] == "normal");
  CHECK(checked.says("assumptions", "with the scenario's fault"));
  CHECK(Checked(faulty.log(), faulty.flags + " --verdict-only --set faults=[]").run["verdict"] == "slow");
}

TEST_CASE("check asks for the wiring only of a preset") {
  const Scratch scratch;
  const std::string log = SimulatedLog{.gpu = "NVIDIA L40S", .sizes = "-b 64M -e 64M", .slowdown = 20}.log();
  const std::string own = scratch.write("own.yaml", "{gpu: l40s, gpus: 8}");
  CHECK(Checked(log, "--verdict-only --topology " + own).says("doubts", "such hosts differ widely\""));
  CHECK(Checked(log, "--verdict-only").says("doubts", "NCCL_TOPO_DUMP_FILE"));
}

TEST_CASE("check reports wrong data in either half of a row") {
  std::string log = SimulatedLog{.sizes = "-b 1G -e 2G"}.log();
  log.replace(log.size() - 2, 1, "17");
  const Checked checked(log);
  CHECK(checked.outcome.status == 3);
  CHECK(checked.run["verdict"] == "failed");
  CHECK(checked.run["wrong_data"] == true);
  CHECK(checked.says("summary", "WRONG DATA in 1 row, first at 2GiB"));
}

TEST_CASE("check lays flags over a scenario, and warns of those that the log overrules") {
  const Scratch scratch;
  const std::string log = scratch.write(
      "run.log",
      SimulatedLog{.nodes = 2, .flags = "--set topology.network.speed=100Gb/s", .sizes = "-b 1G -e 1G"}
          .log());
  const std::string line =
      fmt::format("check {} --verdict-only --scenario {}", log,
                  scratch.write("cluster.yaml", "topology: {preset: hgx-h100, nodes: 64}"));
  CHECK(sim(line).status == 3);
  const Outcome outcome = sim(line + " --set topology.network.speed=100Gb/s --nodes 4");
  CHECK(outcome.status == 0);
  CHECK(mentions(outcome.err, "--nodes: has no effect, as the log shows '2'"));

  expect_refusal("check", "give the output of nccl-tests");
  expect_refusal("check " + scratch.write("notes.txt", "no test ran here"), "found no measurements");
}

}  // namespace
}  // namespace collsim::check

#include "validate/check/diagnosis.hpp"

#include <fmt/core.h>

#include "validate/check/check.hpp"
#include "validate/check/tests/checked_log.hpp"
#include "validate/logs/load.hpp"

namespace collsim::check {
namespace {

const std::string acs_everywhere = "--set faults.node=all --set faults.acs=true";

/// The output of one test on two nodes, with 4% of noise.
std::string run_on_two_nodes(Collective collective, const std::string& flags, int gpus = 8) {
  const SimulatedLog run{.nodes = 2,
                         .flags = flags,
                         .sizes = "-b 64K -e 256M -f 16",
                         .noise = 0.04,
                         .gpus = gpus,
                         .collective = collective};
  return fmt::format("# Collective test starting: {}_perf\n{}", name(collective), run.log());
}

std::vector<std::string> ranking_of(const nlohmann::json& run) {
  std::vector<std::string> ranking;
  for (const nlohmann::json& cause : run["causes"])
    ranking.push_back(cause["cause"].dump() + cause["detail"].dump());
  return ranking;
}

TEST_CASE("one fault gets one first cause in all the runs of its hosts") {
  const Checked checked(run_on_two_nodes(Collective::all_reduce, acs_everywhere) +
                        run_on_two_nodes(Collective::all_gather, acs_everywhere) +
                        run_on_two_nodes(Collective::reduce_scatter, acs_everywhere, 4));
  REQUIRE(checked.verdicts() == "slow slow slow");
  CHECK(checked.cause(0)["cause"] == "ACS or IOMMU");
  for (const nlohmann::json& run : checked.runs) {
    CHECK(ranking_of(run) == ranking_of(checked.run));
    CHECK(run["causes"][0]["fits"] == true);
    CHECK(run["causes"][0]["misfit"].get<double>() < 0.1);
  }
  CHECK(checked.says("causes", "it fits 2 of 2 other runs"));
}

TEST_CASE("a normal run counts against a fault that would have slowed it") {
  const SimulatedLog slow{.nodes = 2,
                          .flags = "--set topology.network.nics_per_node=4",
                          .sizes = "-b 1G -e 1G",
                          .collective = Collective::all_gather};
  // With one GPU on each node, a job needs one NIC, but all of its rate.
  const SimulatedLog normal{.nodes = 2, .sizes = slow.sizes, .gpus = 1, .collective = slow.collective};
  const auto fits = [](const Checked& checked, std::string_view name) {
    return std::ranges::any_of(checked.run["causes"], [&](const nlohmann::json& cause) {
      return cause["cause"] == name && cause["fits"] == true;
    });
  };
  const Checked alone(slow.log(), "--collective all_gather");
  const Checked both(slow.log() + normal.log(), "--collective all_gather");
  REQUIRE(both.verdicts() == "slow normal");
  CHECK(fits(both, "NICs unused"));
  for (const char* of_every_rail : {"NICs slower than expected", "ACS or IOMMU"}) {
    CHECK(fits(alone, of_every_rail));
    CHECK_FALSE(fits(both, of_every_rail));
  }
}

TEST_CASE("check finds two faults at once") {
  const Scratch scratch;
  const std::string faults = scratch.write(
      "faults.yaml", "faults: [{node: all, acs: true, forwards: 5%}, {node: all, cores: 1, turn: 48us}]");
  const Checked checked(SimulatedLog{.nodes = 2,
                                     .flags = faults,
                                     .sizes = "-b 1K -e 4G -f 4",
                                     .noise = 0.04,
                                     .collective = Collective::all_gather}
                            .log(),
                        "--collective all_gather");
  for (const char* field : {"cause", "detail"}) {
    CHECK(mentions(checked.cause(0)[field].get<std::string>(), "ACS"));
    CHECK(mentions(checked.cause(0)[field].get<std::string>(), "too few cores"));
  }
  CHECK(checked.cause(0)["fits"] == true);
}

TEST_CASE("two faults that each show in another run are one cause of both") {
  const std::string faults = "--set nccl.env.NCCL_NVLS_ENABLE=0 --set topology.network.gdr=false";
  const auto on = [&](int nodes, Collective collective) {
    const SimulatedLog run{
        .nodes = nodes, .flags = faults, .sizes = "-b 1M -e 4G -f 16", .collective = collective};
    return fmt::format("# Collective test starting: {}_perf\n{}", name(collective), run.log());
  };
  Warnings warnings;
  const Scratch scratch;
  const Value path(Value::Kind::scalar, {},
                   scratch.write("run.log", on(1, Collective::all_reduce) + on(2, Collective::all_gather)));
  CheckOptions verdicts;
  verdicts.verdict_only = true;
  std::vector<CheckedRun> runs = check_logs(path, {}, verdicts, warnings).runs;
  const std::vector<logs::TestRun> tests = logs::load_measured_file(path.as_text(), {}, warnings).runs;
  const Expectation one_node = expectation_for(tests.at(0), {}, warnings);
  const Expectation two_nodes = expectation_for(tests.at(1), {}, warnings);
  diagnose(std::array{Witness{&one_node, &runs.at(0)}, Witness{&two_nodes, &runs.at(1)}}, FaultSite::anywhere,
           {});
  for (const CheckedRun& run : runs) {
    const Cause& first = run.causes.at(0);
    CHECK_MESSAGE(mentions(first.cause, "NVLS off"), first.cause);
    CHECK(mentions(first.cause, "GPUDirect off"));
    CHECK(first.misfit < 1e-3);
  }
}

TEST_CASE("a setting that one run's log shows is no cause of a run whose log rules it out") {
  const SimulatedLog sockets{.nodes = 2,
                             .flags = "--set nccl.env.NCCL_IB_DISABLE=1",
                             .sizes = "-b 16M -e 64M -f 4",
                             .nccl_lines = "Using network Socket"};
  const SimulatedLog staged{.nodes = 2,
                            .flags = "--set topology.network.gdr=false",
                            .sizes = "-b 16M -e 256M -f 4",
                            .nccl_lines =
                                "Using network IB\nChannel 00/0 : 7[7] -> 8[0] [send] via NET/IB/0\nNET/IB : "
                                "Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [2]mlx5_2:1/IB [3]mlx5_3:1/IB "
                                "[4]mlx5_4:1/IB [5]mlx5_5:1/IB [6]mlx5_6:1/IB [7]mlx5_7:1/IB ; OOB eth0"};
  const Scratch scratch;
  const Checked checked(sockets.log(), scratch.write("staged.log", staged.log()));
  CHECK(checked.cause(0)["cause"] == "TCP in place of RDMA");
  CHECK(checked.runs.at(1)["causes"].at(0)["cause"] == "GPUDirect off");
  CHECK_FALSE(mentions(checked.runs.at(1)["causes"].dump(), "TCP in place"));
}

TEST_CASE("a rare cause does not lead where a common one matches as well") {
  const Checked checked(
      SimulatedLog{.nodes = 2, .flags = "--set nccl.env.NCCL_MAX_CTAS=8", .sizes = "-b 256M -e 256M"}.log());
  CHECK(checked.cause(0)["cause"] != "too few channels");
}

TEST_CASE("shared memory in the log is a cause, even where NCCL would choose it") {
  const auto with_hop = [](const std::string& via) {
    return Checked(SimulatedLog{.flags = "--set topology.gpu=l40s",
                                .gpu = "NVIDIA L40S",
                                .sizes = "-b 16M -e 64M",
                                .slowdown = 30,
                                .nccl_lines = "Channel 00 : 0[0] -> 1[1] via " + via,
                                .machine = "pcie"}
                       .log());
  };
  const Checked shared = with_hop("SHM/direct/direct");
  CHECK(shared.cause(0)["cause"] == "shared memory in place of peer-to-peer");
  CHECK(shared.says("causes", "the log shows hops via SHM"));
  CHECK_FALSE(with_hop("P2P/IPC").says("causes", "shared memory"));
}

}  // namespace
}  // namespace collsim::check

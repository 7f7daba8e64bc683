#include <fmt/core.h>

#include "validate/check/tests/checked_log.hpp"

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
  // With a GPU on each node, one NIC is all that a job needs.
  const std::string few_nics = "--set topology.network.nics_per_node=4";
  const SimulatedLog slow{
      .nodes = 2, .flags = few_nics, .sizes = "-b 1G -e 1G", .collective = Collective::all_gather};
  SimulatedLog normal = slow;
  normal.gpus = 1;
  CHECK(Checked(slow.log(), "--collective all_gather").says("causes", "NICs slower than expected"));
  const Checked both(slow.log() + normal.log(), "--collective all_gather");
  REQUIRE(both.verdicts() == "slow normal");
  CHECK(both.cause(0)["cause"] == "NICs unused");
  for (const nlohmann::json& cause : both.run["causes"])
    CHECK((cause["cause"] != "NICs slower than expected" || cause["fits"] == false));
}

TEST_CASE("check finds two faults at once") {
  const Scratch scratch;
  const std::string faults = scratch.write(
      "faults.yaml", "faults: [{node: all, acs: true, forwards: 25%}, {node: all, cores: 1, turn: 96us}]");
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

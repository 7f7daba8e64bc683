#include "sim/timing/startup.hpp"

#include <fmt/core.h>

#include <random>

#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

/// Every start-up cost that grows with ranks is zero, for a test to add its own.
const std::string instant = R"(
startup: true
costs:
  startup: {root_contact: 0us, latency: 0us, local_latency: 0us, message: 0us, address_record: 0B, peer_record: 0B,
            graph_record: 0B, start_proxy: 0us, join_multicast: 0us, connect_local: 0us, connect_network: 0us}
)";

StartupTimes estimate(std::initializer_list<std::string> layers, bool exact = false) {
  Case test(layers);
  return test.experiment.predict_startup({{exact}}, test.warnings);
}

std::string cluster(int nodes, const std::string& version) {
  return fmt::format("{{topology: {{preset: hgx-a100, nodes: {}}}, nccl: {{version: '{}'}}, sizes: [1G]}}",
                     nodes, version);
}

TEST_CASE("ranks sleep before they contact the root, by their release's rule") {
  // Rank 1,023 sleeps 1,023 ms, or 1,023/7,000 s. With four roots each has 256 ranks, and none sleeps.
  CHECK(estimate({instant, cluster(128, "2.22")})[Phase::bootstrap] == 1'023'000_us);
  CHECK(estimate({instant, cluster(16, "2.22")})[Phase::bootstrap] == Time());
  CHECK(estimate({instant, cluster(128, "2.23")})[Phase::bootstrap].seconds() ==
        doctest::Approx(1023.0 / 7000));
  CHECK(estimate({instant, cluster(128, "2.23"), "startup: {roots: 4}"})[Phase::bootstrap] == Time());
  CHECK_THROWS_AS(estimate({cluster(128, "2.22"), "startup: {roots: 4}"}), InputError);
}

TEST_CASE("a root serves its ranks one at a time") {
  const std::string contact = "costs: {startup: {root_contact: 100us}}";
  CHECK(estimate({instant, cluster(4, "2.27"), contact})[Phase::bootstrap] == 32 * 100_us);
  CHECK(estimate({instant, cluster(4, "2.27"), contact, "startup: {roots: 2}"})[Phase::bootstrap] ==
        16 * 100_us);
}

TEST_CASE("an all-gather takes a step for each rank, or for every second one from 2.28") {
  const std::string costs =
      "costs: {startup: {message: 10us, latency: 100us, graph_record: 1000B, rate: 1GB/s}}";
  // Two all-gathers of 31 steps that cross between the 4 hosts 4 times; the second moves 1 us of bytes a
  // step.
  CHECK(estimate({instant, cluster(4, "2.27"), costs})[Phase::allgathers] == 2 * (310_us + 400_us) + 31_us);
  // 16 steps, 2 crossings, and a record each way.
  CHECK(estimate({instant, cluster(4, "2.28"), costs})[Phase::allgathers] == 2 * (160_us + 200_us) + 32_us);
}

TEST_CASE("connections are made at first use from 2.22, and sends' always") {
  const std::string ring = R"(
job: {gpus_per_node: 1}
nccl: {env: {NCCL_ALGO: Ring, NCCL_MIN_NCHANNELS: 2, NCCL_MAX_NCHANNELS: 2, NCCL_PAT_ENABLE: 0}}
costs: {startup: {connect_network: 1ms}})";
  // On each of two channels, a ring has two ends and so has the tree of two ranks.
  const StartupTimes lazy = estimate({instant, cluster(2, "2.22"), ring});
  CHECK(lazy[Phase::connections] == Time());
  CHECK(lazy[Phase::first_use] == 4000_us);
  for (const StartupTimes& eager :
       {estimate({instant, cluster(2, "2.21"), ring}),
        estimate({instant, cluster(2, "2.22"), ring, "nccl: {env: {NCCL_RUNTIME_CONNECT: 0}}"})}) {
    CHECK(eager[Phase::connections] == 8000_us);
    CHECK(eager[Phase::first_use] == Time());
  }
  // Four peers, two channels each, both ways.
  CHECK(estimate({instant, cluster(5, "2.19"), ring, "collective: alltoall"})[Phase::first_use] == 16'000_us);
}

TEST_CASE("start-up says that it leaves faults out") {
  Case late{instant, cluster(2, "2.27"), "faults: {rank: 3, late: 1s}"};
  estimate_startup(late.system, late.scenario.startup.value(), {}, false, late.warnings);
  CHECK(late.warns("a late rank is not counted"));
}

TEST_CASE("the longest chain of an all-gather takes as long as all its messages") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 12; ++trial) {
    const std::string shape = cluster(2 + static_cast<int>(random() % 70), trial % 2 == 0 ? "2.27" : "2.30");
    const std::string rest = fmt::format("{{startup: {{roots: {}}}, job: {{gpus_per_node: {}}}}}",
                                         1 + random() % 2, 1 + random() % 8);
    CHECK_MESSAGE(estimate({shape, rest}).phases == estimate({shape, rest}, true).phases, shape, rest);
  }
}

}  // namespace
}  // namespace collsim

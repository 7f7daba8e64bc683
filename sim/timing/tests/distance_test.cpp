#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

const std::string two_sites = R"(
topology: {preset: hgx-h100, nodes: 2, fabric: {sites: {distance: 100km}}}
job: {gpus_per_node: 1}
collective: broadcast
nccl: {env: {NCCL_PROTO: Simple, NCCL_MAX_NCHANNELS: 1}}
sizes: 2GiB
)";
constexpr double round_trip_us = 2 * 100 * 4.9;

double bytes_a_us(const Case& test) { return test.scenario.calls[0].size.real() / test.us(); }

TEST_CASE("across 100 km, a connection sends one buffer in each round trip") {
  // A slot is free once its bytes have crossed the NIC and the word of that has come back.
  const auto by_hand = [](double buffer) { return buffer / (round_trip_us + buffer / 8 / 50'000); };
  const Case usual{frictionless, two_sites};
  CHECK(bytes_a_us(usual) == about(by_hand(4 << 20)));
  CHECK(usual.bottleneck() == Limit::window);
  CHECK(bytes_a_us(Case{frictionless, two_sites, "nccl: {env: {NCCL_BUFFSIZE: 16777216}}"}) ==
        about(by_hand(16 << 20), 0.02));
  CHECK(bytes_a_us(Case{frictionless, two_sites, "nccl: {env: {NCCL_MAX_NCHANNELS: 2}}"}) ==
        about(2 * by_hand(4 << 20), 0.02));
}

TEST_CASE("a small call and start-up wait for the light") {
  const Case small{frictionless, two_sites, "{sizes: 8, collective: all_reduce}"};
  CHECK(small.us() > round_trip_us / 2);
  CHECK(small.diagnosis().name == "Simple hops over the distance");
  const auto startup = [](const std::string& distance) {
    Case test{two_sites, "{startup: true, topology: {fabric: {sites: {distance: " + distance + "}}}}"};
    return test.experiment.predict_startup({}, test.warnings).total();
  };
  CHECK((startup("100km") - startup("0km")).us() > 2 * round_trip_us);
}

TEST_CASE("a job inside one site pays nothing for the distance") {
  const std::string job = "{topology: {preset: hgx-h100, nodes: 4}, job: {nodes: 2}, sizes: 64MiB}";
  CHECK(Case{job, "topology: {fabric: {sites: {distance: 100km}}}"}.us() == about(Case{job}.us(), 1e-3));
}

TEST_CASE("a ring loads the links between sites each time that it crosses") {
  const std::string ring =
      R"({topology: {preset: hgx-h100, nodes: 4, fabric: {sites: {distance: 0km, links: 2}}},
                               collective: all_gather, sizes: 1GiB, nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple}}})";
  const double once = (1 << 30) * 31.0 / 32 / (2 * 50'000);
  CHECK(Case{frictionless, ring}.timing().last_rank.us() == about(once, 0.03));
  CHECK(Case{frictionless, ring, "job: {placement: scattered}"}.timing().last_rank.us() ==
        about(2 * once, 0.03));
}

TEST_CASE("the shortcuts know of the distance") {
  const std::string sites =
      "{topology: {preset: hgx-h100, nodes: 16, fabric: {sites: {distance: 100km}}}, job: {gpus_per_node: 2, "
      "iterations: 1}}";
  for (const char* call :
       {"{sizes: 256MiB}", "{sizes: 256MiB, collective: all_gather}", "{sizes: 2MiB, collective: alltoall}",
        "{sizes: 64MiB, collective: alltoall}",
        "{sizes: 256MiB, collective: all_gather, topology: {network: {kind: tcp, window: 256KiB}}}",
        "{sizes: 64MiB, collective: alltoall, topology: {network: {kind: tcp, window: 256KiB}}}"}) {
    CAPTURE(call);
    const Case test{sites, call};
    const CallResult hurried = test.experiment.predict_call(test.scenario.calls[0], {.effort = 0});
    CHECK(hurried.timing.value().basis != Basis::events);
    CHECK(hurried.time().us() == about(test.us(/*exact=*/true), 0.1));
  }
}

TEST_CASE("a message to another plane crosses NVLink first") {
  const std::string planes =
      "{topology: {preset: hgx-h100, nodes: 2, fabric: {planes: 4}}, collective: alltoall, sizes: 64MiB}";
  const Case relayed{planes, "nccl: {env: {NCCL_P2P_PXN_LEVEL: 0}}"};
  CHECK_FALSE(relayed.system.plan().hop(Algorithm::p2p, 0, 1, 8 + 5).relay);
  CHECK(relayed.system.plan().hop(Algorithm::p2p, 0, 1, 8 + 6).relay == 6);
  CHECK(Case{planes}.us() == about(Case{planes, "topology: {fabric: {planes: 1}}"}.us(), 1e-3));
  // Without PXN, a GPU must reach a NIC of that plane through its CPU.
  const std::string no_pxn = "nccl: {env: {NCCL_PXN_DISABLE: 1}}";
  CHECK(Case{planes, no_pxn}.us() > 1.2 * Case{planes, no_pxn, "topology: {fabric: {planes: 1}}"}.us());
}

TEST_CASE("every algorithm finds its way between planes, with a NIC down too") {
  for (const char* algorithm : {"Ring", "Tree", "NVLSTree"}) {
    for (const char* faults : {"faults: []", "faults: [{node: 1, nic: net3, down: true}]"}) {
      CAPTURE(algorithm);
      CAPTURE(faults);
      const std::string job =
          std::string("{topology: {preset: hgx-h100, nodes: 3}, sizes: 32MiB, nccl: {env: {NCCL_ALGO: ") +
          algorithm + "}}}";
      CHECK(Case{job, faults, "topology: {fabric: {planes: 8}}"}.us() == about(Case{job, faults}.us(), 0.3));
    }
  }
}

}  // namespace
}  // namespace collsim

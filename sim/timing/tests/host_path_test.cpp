#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

// Two sockets of four NUMA nodes, each with a GPU. Nothing but PCIe limits it until a test says so.
const std::string split_epyc = R"(
topology:
  gpu: h100
  p2p: false
  cpu: {model: turin, numa_per_socket: 4, memory: 100TB/s, link: 100TB/s}
  numa_nodes: [{count: 8, devices: [gpu]}]
collective: sendrecv
sizes: 630MB
costs:
  pcie: {channel_read_rate: 100TB/s, channel_write_rate: 100TB/s, hop: 0us, host_access: 0us}
  host: {memory_efficiency: 1, cpu_link_efficiency: 1, far_socket_efficiency: 0.5}
)";

TEST_CASE("a GPU's requests to read host memory share its link with its writes") {
  // 630 MB take 10 ms on gen5 x16. The writes take 1 / 0.8 of that, and the requests a half.
  const Case pair{frictionless, split_epyc, "job: {gpus_per_node: 2}",
                  "costs: {pcie: {host_access_efficiency: 0.8, read_requests: 0.5}}"};
  CHECK(pair.us(true) == about(10'000 * (1.25 + 0.5), 0.03));
}

TEST_CASE("one thread's shared buffers lie on one NUMA node of a socket") {
  // Each buffer is written and read, which takes 2 x 63 ms at 10 GB/s.
  const auto with = [](const std::string& job) {
    return Case{frictionless, split_epyc, "topology: {cpu: {memory: 10GB/s}}", job}.us(true);
  };
  CHECK(with("job: {gpus_per_node: 4}") == about(126'000, 0.03));
  CHECK(with("job: {gpus_per_node: 4, gpus_per_thread: 4}") == about(4 * 126'000, 0.03));
  CHECK(with("job: {gpus_per_node: 8, gpus_per_thread: 8}") == about(4 * 126'000, 0.03));
}

TEST_CASE("an AMD CPU forwards a GPU's stores faster, up to the link's rate") {
  const auto with = [](const std::string& change) {
    return Case{frictionless,
                split_epyc,
                "{topology: {p2p: true}, job: {gpus_per_node: 2}}",
                "nccl: {env: {NCCL_P2P_LEVEL: SYS}}",
                "costs: {pcie: {root_complex_efficiency: 0.5, amd_forwarding_gain: 0.6}}",
                change}
        .us(true);
  };
  CHECK(with("topology: {cpu: {model: granite-rapids}}") == about(10'000 / 0.5));
  CHECK(with("topology: {cpu: {model: genoa}}") == about(10'000 / 0.8));
  CHECK(with("costs: {pcie: {amd_forwarding_gain: 3}}") == about(10'000));
}

TEST_CASE("the NUMA nodes of two sockets share one link") {
  // 4 x 4 eighths of 630 MB cross it each way, at half of 2 GB/s.
  const Case exchange{frictionless, split_epyc, "topology: {cpu: {link: 2GB/s}}", "collective: alltoall"};
  CHECK(exchange.us(true) == about(2 * 630'000, 0.1));
}

}  // namespace
}  // namespace collsim

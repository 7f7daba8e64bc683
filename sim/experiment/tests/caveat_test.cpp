#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

TEST_CASE("a setting without effect, or a guess, gets a warning") {
  const std::string pair = "{topology: {preset: hgx-h100, nodes: 2}, sizes: 64MiB}";
  CHECK_FALSE(Case{pair}.warns(""));
  CHECK(Case{pair, "topology: {network: {sharp: true}}"}.warns("NCCL_COLLNET_ENABLE=1"));
  CHECK(Case{pair, "topology: {network: {kind: tcp, gdr: true}}"}.warns("no GPUDirect"));
  CHECK(Case{pair, "nccl: {env: {NCCL_MAX_NCHANNELS: 4}}"}.warns("NCCL_NVLS_NCHANNELS"));
  CHECK(Case{pair, "nccl: {version: '2.12'}"}.warns("older than these GPUs"));
  CHECK(
      Case{"{topology: {gpu: l4, nodes: 2, numa_nodes: [{devices: [gpu, {nic, name: br0, pcie: none}]}],"
           " network: {kind: tcp, speed: 10Gb/s}}, sizes: 1MiB}"}
          .warns("'br0'"));
}

TEST_CASE("GPUs without peer access do not use NVLS") {
  CHECK(Case{"{topology: {preset: hgx-h100, p2p: false}, sizes: 64MiB}"}.run().choice.algorithm !=
        Algorithm::nvls);
}

}  // namespace
}  // namespace collsim

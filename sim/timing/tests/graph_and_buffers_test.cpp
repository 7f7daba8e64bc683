#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

const std::string half_a_node = "{topology: hgx-h100, job: {gpus_per_node: 4}}";
const std::string in_windows = "job: {buffers: symmetric}";

TEST_CASE("symmetric kernels are picked by NCCL's estimates") {
  const auto pick = [](const std::string& size, const std::string& more = "{}") {
    const Case job{"topology: hgx-h100", in_windows, "sizes: " + size, more};
    const Choice choice = job.system.plan().choose(job.scenario.calls[0]);
    return std::string(name(choice.algorithm)) + "/" + std::string(name(choice.protocol)) + " on " +
           std::to_string(choice.channels);
  };
  CHECK(pick("1KiB") == "SymmetricMC/LL on 1");
  CHECK(pick("1MiB") == "SymmetricMC/Simple on 1");
  CHECK(pick("1GiB") == "SymmetricMC/Simple on 2");  // 16 SMs over 8 ranks
  CHECK(pick("1GiB", "nccl: {env: {NCCL_NVLS_ENABLE: 0, NCCL_SYM_CTAS: 9}}") == "Symmetric/Simple on 9");
  CHECK(pick("1KiB", "{nccl: {version: 2.29}, job: {gpus_per_thread: 8}}") == "Ring/LL on 1");
  // The others count as registered: 32 blocks over 8 heads.
  CHECK(pick("1GiB", "dtype: double") == "NVLS/Simple on 4");
  CHECK(pick("1GiB", "{dtype: double, job: {gpus_per_thread: 8}}") == "NVLS/Simple on 16");
}

TEST_CASE("a symmetric all-reduce takes two barriers and its bytes") {
  // The switch loads all of each input and stores a quarter of the sum from each rank.
  CHECK(Case{frictionless, half_a_node, in_windows, "sizes: 900MB"}.us() == about(1.25 * 900e6 / 450e3));
  // Without it, each rank serves loads of three quarters and stores three quarters.
  const std::string no_switch = "nccl: {env: {NCCL_NVLS_ENABLE: 0}}";
  CHECK(Case{frictionless, half_a_node, in_windows, no_switch, "sizes: 900MB"}.us() ==
        about(1.5 * 900e6 / 450e3));
  const std::string hops = "costs: {gpu: {hopper: {simple: {hop: 1000us}, ll: {hop: 700us}}}}";
  CHECK(Case{frictionless, half_a_node, in_windows, hops, "sizes: 1MiB"}.us() == about(2 * 1000));
  CHECK(Case{frictionless, half_a_node, in_windows, hops, "sizes: 64"}.us() == about(700));
}

TEST_CASE("registered buffers spare NVLS its staging") {
  const std::string slow_staging =
      "{nccl: {env: {NCCL_ALGO: NVLS}}, sizes: 900MB, costs: {gpu: {hopper: {staging_warp_rate: 1GB/s}}}}";
  // 6 warps on each of 16 SMs copy the result out.
  CHECK(Case{frictionless, half_a_node, slow_staging}.us() == about(900e6 / 96e3, 0.03));
  for (const char* job : {"job: {buffers: registered}", "job: {graph: true}"})
    CHECK(Case{frictionless, half_a_node, slow_staging, job}.us() == about(1.25 * 900e6 / 450e3, 0.03));
}

TEST_CASE("a graph is launched whole, and calls back only for proxies") {
  const std::string graph =
      "{job: {graph: true, iterations: 100}, sizes: 4, costs: {gpu: {hopper: {kernel_gap: 10us}}, "
      "host: {launch: 500us, graph_node: 2us, graph_callback: 50us}}}";
  CHECK(Case{frictionless, half_a_node, graph}.us() == about(10 + 2));
  CHECK(Case{frictionless, half_a_node, graph, "job: {gpus_per_thread: 4}"}.us() == about(10 + 4 * 2));
  CHECK(Case{frictionless, half_a_node, graph, "job: {graph_launches: 4}"}.us() == about(10 + 2.0 / 4));
  CHECK(Case{frictionless, half_a_node, graph, "topology: {preset: hgx-h100, nodes: 2}"}.us() ==
        about(50 + 2, 0.03));
}

TEST_CASE("old releases read their work from host memory") {
  const auto us = [](const std::string& version, const std::string& size) {
    return Case{frictionless, half_a_node, "costs: {host: {work_fetch: 1000us}}", "sizes: " + size,
                "nccl: {version: '" + version + "', env: {NCCL_PROTO: LL, NCCL_MAX_NCHANNELS: 4}}"}
        .us();
  };
  CHECK(us("2.12", "4") < 1);  // The first block has its work in the kernel's arguments.
  CHECK(us("2.12", "128KiB") == about(4 * 1000));
  CHECK(us("2.21", "128KiB") == about(1000));
  CHECK(us("2.22", "4") < 1);
}

TEST_CASE("buffers and graphs that change nothing are reported") {
  const std::string large = "sizes: 64MiB";
  CHECK(Case{half_a_node, in_windows, large, "nccl: {version: 2.26}"}.warns("came with NCCL 2.27"));
  CHECK(Case{half_a_node, in_windows, large, "op: max"}.warns("only by adding floats"));
  CHECK(Case{half_a_node, in_windows, large, "nccl: {env: {NCCL_ALGO: Ring}}"}.warns("does not apply"));
  CHECK(Case{half_a_node, "{job: {buffers: registered}, sizes: 8}"}.warns("LL and LL128"));
  CHECK(Case{half_a_node, large, "nccl: {env: {NCCL_SYM_CTAS: 4}}"}.warns("unless job.buffers"));
  CHECK_FALSE(Case{half_a_node, in_windows, large}.warns("job.buffers"));
  CHECK_THROWS_AS(Case({half_a_node, "{job: {graph: true}, nccl: {version: 2.8}}"}), InputError);
  CHECK_THROWS_AS(Case({half_a_node, "job: {graph_launches: 2}"}), InputError);
}

}  // namespace
}  // namespace collsim

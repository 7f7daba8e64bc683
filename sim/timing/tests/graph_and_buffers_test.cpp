#include "model/schedule/schedule.hpp"
#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

const std::string half_a_node = "{topology: hgx-h100, job: {gpus_per_node: 4}}";
const std::string in_windows = "job: {buffers: symmetric}";
const std::string registered = "job: {buffers: registered}";
const std::string lone_gpus = "{topology: {preset: hgx-h100, nodes: 4}, job: {gpus_per_node: 1}}";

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

TEST_CASE("between registered buffers only the sender copies, in one piece") {
  const std::string pair =
      "{topology: hgx-h100, job: {gpus_per_node: 2}, collective: sendrecv, sizes: 64MiB, nccl: {env: "
      "{NCCL_MAX_NCHANNELS: 1}}}";
  const std::string slow_sm = "costs: {gpu: {hopper: {sm_rate: 1GB/s}}}";
  const double one_pass = (64_MiB).real() / 1e3;
  CHECK(Case{frictionless, pair, slow_sm}.us(true) == about(2 * one_pass));
  CHECK(Case{frictionless, pair, slow_sm, registered}.us(true) == about(one_pass));
  const std::string slow_slices = "costs: {gpu: {hopper: {p2p_slice: 100ms}}}";
  CHECK(Case{frictionless, pair, slow_slices, registered}.us(true) == about(100e3));
  // 2.23 still cuts it into 128 chunks of 512 KiB.
  CHECK(Case{frictionless, pair, slow_slices, registered, "nccl: {version: 2.23}"}.us(true) ==
        about(128 * 100e3));
}

TEST_CASE("NICs send from and receive into registered buffers") {
  const std::string slow_sm =
      "{sizes: 400MB, costs: {gpu: {hopper: {sm_rate: 1GB/s}}}, nccl: {env: {NCCL_PROTO: Simple, NCCL_ALGO: "
      "Ring, NCCL_MAX_NCHANNELS: 1}}}";
  const auto us = [&](const std::string& collective, const std::string& more = "{}") {
    return Case{frictionless, lone_gpus, slow_sm, registered, "collective: " + collective, more}.us(true);
  };
  // No SM copies, and a NIC carries 50 GB/s.
  CHECK(us("sendrecv") == about(400e6 / 50e3));
  CHECK(us("all_gather") == about(300e6 / 50e3));
  CHECK(us("broadcast") == about(400e6 / 50e3));
  // Of a rank's 7 passes over a quarter, the 3 that add remain.
  CHECK(us("all_reduce") == about(3 * 100e6 / 1e3, 0.03));
  for (const char* obstacle : {"op: avg", "nccl: {version: 2.23}", "nccl: {env: {NCCL_NET_GDR_LEVEL: LOC}}"})
    CHECK(us("all_reduce", obstacle) == about(7 * 100e6 / 1e3, 0.03));
}

TEST_CASE("a ring that its NICs run takes one channel") {
  const auto channels = [](const std::string& collective) {
    const Case job{lone_gpus, registered, "{sizes: 1GiB, nccl: {env: {NCCL_ALGO: Ring}}}",
                   "collective: " + collective};
    return job.system.plan().choose(job.scenario.calls[0]).channels;
  };
  CHECK(channels("all_gather") == 1);
  CHECK(channels("all_reduce") == 4);
}

TEST_CASE("PXN keeps sends to other nodes in NCCL's buffers") {
  const auto chunk = [](const std::string& more) {
    const Case job{"{topology: {preset: hgx-h100, nodes: 2}, collective: alltoall, sizes: 1GiB}", registered,
                   more};
    return job.system.plan().choose(job.scenario.calls[0]).network_chunk;
  };
  CHECK(chunk("{}") == 128_KiB);
  CHECK(chunk("nccl: {env: {NCCL_PXN_DISABLE: 1}}") == 1_GiB);
}

TEST_CASE("the last round of NVLSTree is cut evenly among the heads") {
  // 8 heads share 8 KiB, and so do their 8 NICs. The root ends after one crossing, and the leaf after two.
  const Case tree{frictionless,
                  "{topology: {preset: hgx-h100, nodes: 2, network: {speed: 10Gb/s}}, sizes: 8KiB}",
                  "{nccl: {env: {NCCL_ALGO: NVLSTree}}, costs: {network: {infiniband: {efficiency: 0.01}}}}"};
  CHECK(tree.us(true) == about(1.5 * 1024 / 12.5));
}

TEST_CASE("the root of an NVLSTree stages with the warps that others need for the way down") {
  const Case job{"{topology: {preset: hgx-h100, nodes: 2}, sizes: 1GiB, nccl: {env: {NCCL_ALGO: NVLSTree}}}"};
  const Call& call = job.scenario.calls[0];
  const auto schedule = make_schedule(job.system.layout(), call, job.system.plan().choose(call));
  const auto warps_of = [&](int rank) {
    std::vector<double> warps;
    for (const Lane& lane : schedule->lanes()) {
      if (lane.rank == rank && lane.channel == 0) warps.push_back(lane.warps);
    }
    return warps;
  };
  // In, out, down and up.
  CHECK(warps_of(8) == std::vector<double>{6, 5, 4, 5});
  CHECK(warps_of(0) == std::vector<double>{8, 7, 5});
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
  CHECK(Case{half_a_node, registered, large, "collective: gather"}.warns("only in a graph"));
  CHECK_FALSE(Case{half_a_node, registered, large, "collective: alltoall"}.warns("job.buffers"));
  CHECK(Case{lone_gpus, registered, "sizes: 1GiB", "nccl: {env: {NCCL_ALGO: Tree}}"}.warns("a tree's NICs"));
  CHECK_FALSE(Case{half_a_node, in_windows, large}.warns("job.buffers"));
  CHECK_THROWS_AS(Case({half_a_node, "{job: {graph: true}, nccl: {version: 2.8}}"}), InputError);
  CHECK_THROWS_AS(Case({half_a_node, "job: {graph_launches: 2}"}), InputError);
}

}  // namespace
}  // namespace collsim

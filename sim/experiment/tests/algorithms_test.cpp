#include <fmt/core.h>

#include <array>
#include <random>

#include "sim/experiment/tests/case.hpp"
#include "sim/study/gain.hpp"

namespace collsim {
namespace {

/// One thread waits for all the GPUs of a node, so the time is that of the last.
std::string cluster(int nodes, int gpus) {
  return fmt::format(
      "{{topology: {{preset: hgx-h100, nodes: {0}}}, job: {{gpus_per_node: {1}, gpus_per_thread: {1}}}}}",
      nodes, gpus);
}

std::string sharp(const std::string& algorithm) {
  return "{topology: {network: {sharp: true}}, nccl: {env: {NCCL_COLLNET_ENABLE: 1, NCCL_ALGO: " + algorithm +
         "}}}";
}

const std::string free_sharp = "costs: {sharp: {latency: 0us, efficiency: 1}}";
/// 12.5 GB/s, so that NVLink is never the limit.
const std::string slow_nics = "topology: {network: {speed: 100Gb/s}}";
/// A hop between GPUs takes 2 us, and one between nodes 5 us more.
const std::string hops =
    "costs: {gpu: {hopper: {ll: {hop: 2us}, simple: {hop: 2us}, switch_hop: 4us}}, network: {infiniband: "
    "{latency: 5us}}}";

TEST_CASE("with SHARP each NIC sends and receives its part once, however many nodes there are") {
  for (const char* algorithm : {"CollNetChain", "CollNetDirect", "NVLS"}) {
    for (const int nodes : {2, 5}) {
      INFO(std::string(algorithm), " on ", nodes);
      // Four NICs move 128 MiB each.
      const Case job{frictionless, free_sharp,       cluster(nodes, 4),
                     slow_nics,    sharp(algorithm), "sizes: 512MiB"};
      CHECK(job.us() == about((128_MiB).real() / 12.5e3));
      CHECK(job.bottleneck() == Limit::nic);
    }
  }
}

TEST_CASE("with SHARP each NIC moves its rail's blocks once in an all-gather or a reduce-scatter") {
  for (const char* algorithm : {"CollNetDirect", "NVLS"}) {
    for (const auto& [collective, way] :
         {std::pair("all_gather", " in"), std::pair("reduce_scatter", " out")}) {
      INFO(std::string(algorithm));
      const Case job{frictionless,     free_sharp,
                     cluster(4, 4),    slow_nics,
                     sharp(algorithm), fmt::format("{{collective: {}, sizes: 512MiB}}", collective)};
      CHECK(job.us() == about((128_MiB).real() / 12.5e3));
      CHECK(job.diagnosis().name.ends_with(way));
    }
  }
}

TEST_CASE("a tiny all-reduce crosses the network once with SHARP") {
  const auto us = [](const char* algorithm) {
    return Case{frictionless,     hops,      "costs: {sharp: {latency: 3us}}", cluster(6, 4),
                sharp(algorithm), "sizes: 4"}
        .us();
  };
  // From a head to its result is 2 + 5 + 3 us. Before and after come three hops, one, or the NVSwitch.
  CHECK(us("CollNetChain") == about(10 + 2 * 3 * 2, 1e-3));
  CHECK(us("CollNetDirect") == about(10 + 2 * 2, 1e-3));
  CHECK(us("NVLS") == about(10 + 2 * 4, 1e-3));
}

TEST_CASE("a hierarchical all-reduce goes up the chain, twice round the leaders, and down") {
  CHECK(Case{frictionless, hops, cluster(4, 4), "{algorithm: hierarchical, sizes: 64}"}.us() ==
        about(2 * 3 * 2 + 2 * 3 * 7, 1e-3));
  // Each of the four NICs sends 2 x 3/4 of its quarter.
  const Case large{frictionless, cluster(4, 4), slow_nics, "{algorithm: hierarchical, sizes: 512MiB}",
                   "nccl: {env: {NCCL_PROTO: Simple}}"};
  CHECK(large.us() == about(1.5 * (128_MiB).real() / 12.5e3));
  CHECK(large.warns("NCCL would not run Hierarchical"));
}

TEST_CASE("the what-if all-to-alls trade hops for bytes") {
  const auto us = [](const char* algorithm, const std::string& where, const std::string& costs,
                     const char* size) {
    return Case{frictionless, where, costs, "nccl: {env: {NCCL_PROTO: Simple}}",
                fmt::format("{{collective: alltoall, algorithm: {}, sizes: {}}}", algorithm, size)}
        .us();
  };
  // On 8 GPUs Bruck takes 3 hops with half of the buffer each, and a ring 7 hops with 7/8, 6/8, ... 1/8 of
  // it.
  CHECK(us("bruck", cluster(1, 8), hops, "128") == about(3 * 2, 1e-3));
  CHECK(us("ring", cluster(1, 8), hops, "128") == about(7 * 2, 1e-3));
  CHECK(us("bruck", cluster(1, 8), "{}", "90MB") == about(1.5 * 90e6 / 450e3));
  CHECK(us("ring", cluster(1, 8), "{}", "90MB") == about(3.5 * 90e6 / 450e3));
  // The hierarchical one takes a hop in the node and one between nodes. 3/4 of a buffer leaves by its NIC,
  // after the first round's way through the node.
  CHECK(us("hierarchical", cluster(4, 4), hops, "256") == about(2 + 7, 1e-3));
  CHECK(us("hierarchical", cluster(4, 4), slow_nics, "500MB") == about(0.75 * 500e6 / 12.5e3));
}

TEST_CASE("a hierarchical all-to-all sends one message to each GPU of its node and one to each other node") {
  const Case job{cluster(5, 4),
                 "{collective: alltoall, algorithm: hierarchical, sizes: 320, job: {iterations: 1}}"};
  CHECK(job.timing(true).stats.transfers == 20 * (3 + 4));
}

TEST_CASE("an alltoallv takes as long as its hottest rank") {
  // Three ranks share 4 x 100 MB, all of it for rank 2, which takes it at 50 GB/s.
  const Case incast{frictionless, cluster(4, 1), "{collective: alltoallv, sizes: 100MB}",
                    "traffic: {matrix: [[0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 0], [0, 0, 2, 0]]}"};
  const CallResult result = incast.run();
  CHECK(result.time().us() == about(400e6 / 50e3));
  CHECK(incast.diagnosis().name == "node2/net0 in");
  CHECK(bus_bandwidth(result, 4).gigabytes() == about(50));

  // Ranks with nothing to do do not shorten the time.
  CHECK(Case{frictionless, cluster(4, 1), "{collective: alltoallv, sizes: 100MB}",
             "traffic: {matrix: [[0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]}"}
            .us() == about(400e6 / 50e3));
}

TEST_CASE("an even alltoallv is an all-to-all") {
  const char* release = "nccl: {version: 2.27}";  // Later ones post an all-to-all in one call.
  for (const char* size : {"sizes: 8KiB", "sizes: 8MiB"}) {
    CHECK(Case{cluster(2, 4), release, size, "{collective: alltoallv, traffic: {skew: 1}}"}.us(true) ==
          about(Case{cluster(2, 4), release, size, "collective: alltoall"}.us(true), 0.005));
  }
}

TEST_CASE("shortcuts stay within 2% of the exact time for SHARP and the what-ifs") {
  const std::array ways{sharp("CollNetChain"),
                        sharp("CollNetDirect"),
                        sharp("NVLS"),
                        "{collective: all_gather, " + sharp("CollNetDirect").substr(1),
                        "{collective: reduce_scatter, " + sharp("NVLS").substr(1),
                        std::string("algorithm: hierarchical"),
                        std::string("{collective: alltoall, algorithm: hierarchical}"),
                        std::string("{collective: alltoall, algorithm: bruck}"),
                        std::string("{collective: alltoall, algorithm: ring}")};
  std::mt19937 random(5);
  for (std::size_t trial = 0; trial < 3 * ways.size(); ++trial) {
    const auto nodes = static_cast<int>(2 + random() % 4);
    const auto gpus = static_cast<int>(2 + random() % 2);
    // Two channels with small slots have many rounds at a size that is quick to simulate.
    const std::string rest = fmt::format(
        "{{sizes: {}, job: {{iterations: 3}}, nccl: {{env: {{NCCL_MAX_NCHANNELS: 2, NCCL_BUFFSIZE: 524288, "
        "NCCL_PROTO: Simple}}}}}}",
        trial < ways.size() ? 1 + random() % (std::size_t{1} << random() % 20)
                            : 100'000'000 + random() % 100'000'000);
    INFO(ways[trial % ways.size()], " ", cluster(nodes, gpus), " ", rest);
    const Case job{cluster(nodes, gpus), ways[trial % ways.size()], rest};
    CHECK(job.us() == about(job.us(true), 0.02));
  }
}

}  // namespace
}  // namespace collsim

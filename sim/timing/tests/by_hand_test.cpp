#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

doctest::Approx exactly(double us) { return about(us, 1e-3); }

const std::string four_gpus = "{topology: {preset: hgx-h100}, job: {gpus_per_node: 4}}";
const std::string two_nodes = "{topology: {preset: hgx-h100, nodes: 2}, job: {gpus_per_node: 1}}";
const std::string one_channel = "nccl: {env: {NCCL_MAX_NCHANNELS: 1}}";

std::string forced(const std::string& algorithm, const std::string& protocol) {
  return "nccl: {env: {NCCL_ALGO: " + algorithm + ", NCCL_PROTO: " + protocol + "}}";
}

std::string hopper(const std::string& costs) { return "costs: {gpu: {hopper: " + costs + "}}"; }

TEST_CASE("a tiny ring all-reduce takes 2(n-1) hops") {
  const Case ring{frictionless, four_gpus, forced("Ring", "LL"), hopper("{kernel_gap: 5us, ll: {hop: 2us}}"),
                  "sizes: 64"};
  CHECK(ring.us() == exactly(5 + 6 * 2));
  CHECK(ring.bottleneck() == Limit::latency);
  CHECK(ring.timing().stats.transfers == 4 * 6);
}

TEST_CASE("each doubling past 64 nodes adds the jitter to every hop") {
  const auto us = [](int nodes) {
    return Case{
        frictionless, two_nodes, forced("Ring", "LL"), "{collective: all_gather, sizes: 4KiB}",
        "{topology: {fabric: none, nodes: " + std::to_string(nodes) + "}, costs: {fabric: {jitter: 50us}}}"}
        .us();
  };
  CHECK(us(64) < 63 * 5);
  CHECK(us(128) == about(127 * 50, 0.1));
  CHECK(us(256) == about(255 * 100, 0.1));
}

TEST_CASE("a large ring all-reduce puts 2(n-1)/n of the message on each link") {
  const Case ring{frictionless, four_gpus, forced("Ring", "Simple"), "sizes: 900MB"};
  CHECK(ring.us(true) == exactly(1.5 * 900e6 / 450e3));
  CHECK(ring.bottleneck() == Limit::nvlink);
  // LL sends a flag for every word.
  CHECK(Case{frictionless, four_gpus, forced("Ring", "LL"), "sizes: 90MB"}.us(true) ==
        exactly(2 * 1.5 * 90e6 / 450e3));
}

TEST_CASE("one channel is as fast as its SM") {
  // Each rank makes 2n-1 = 7 passes over a quarter of 64 MiB, with 16 warps at 1 GB/s each.
  const Case ring{
      frictionless,  four_gpus, forced("Ring", "Simple"), one_channel, hopper("{simple: {warp_rate: 1GB/s}}"),
      "sizes: 64MiB"};
  CHECK(ring.us(true) == exactly(7 * (16_MiB).real() / 16e3));
  CHECK(ring.bottleneck() == Limit::channel);
}

TEST_CASE("a broadcast is a pipeline of chunks + n - 2 chunk times") {
  const Case chain{frictionless,
                   four_gpus,
                   forced("Ring", "Simple"),
                   one_channel,
                   "{collective: broadcast, sizes: 5MiB}",
                   "job: {gpus_per_thread: 4}"};
  CHECK(chain.us(true) == exactly((10 + 2) * (512_KiB).real() / 450e3));
}

TEST_CASE("a tiny tree all-reduce goes up the chain and back") {
  // One thread waits for all four GPUs, and so for the leaf, three hops below the root.
  const Case tree{frictionless,         four_gpus,
                  forced("Tree", "LL"), hopper("{ll: {hop: 2us}}"),
                  "sizes: 4",           "job: {gpus_per_thread: 4}"};
  CHECK(tree.us() == exactly(2 * 3 * 2));
  // With a thread each, the mean of the ranks' 3, 4, 5 and 6 hops is printed.
  CHECK(Case{frictionless, four_gpus, forced("Tree", "LL"), hopper("{ll: {hop: 2us}}"), "sizes: 4"}.us() ==
        exactly(4.5 * 2));
}

TEST_CASE("a tree's hop in LL128 takes a turn of a warp, and its barriers only towards a proxy") {
  const std::string tiny = "{sizes: 4, costs: {gpu: {hopper: {ll128: {slice: 50us, warp_rate: 0.96GB/s}}}}}";
  // A turn is 1,920 B, or 2 us. Three lanes above the leaf take the data up, and three take it down.
  CHECK(Case{frictionless, four_gpus, forced("Tree", "LL128"), tiny, "job: {gpus_per_thread: 4}"}.us() ==
        about(6 * 2, 0.01));
  // The root ends after one crossing of the network, and the leaf after two.
  CHECK(Case{frictionless, two_nodes, forced("Tree", "LL128"), tiny}.us() == about(1.5 * (50 + 2), 0.01));
  // The barriers still come between the steps of a lane: 57.6 MB are 100 full slots on one channel.
  CHECK(Case{frictionless, "{topology: hgx-h100, job: {gpus_per_node: 2, gpus_per_thread: 2}}",
             forced("Tree", "LL128"), one_channel, hopper("{ll128: {slice: 1000us}}"), "sizes: 57600000"}
            .us(true) == about(99 * 1000, 0.01));
}

TEST_CASE("a tree over two nodes sends the message once each way") {
  // 500 MB at 50 GB/s, and at most a few chunks of 10 us to fill the pipeline.
  const Case tree{frictionless, two_nodes, forced("Tree", "Simple"), "sizes: 500MB"};
  CHECK(tree.us(true) == about(10'000));
  CHECK(tree.bottleneck() == Limit::nic);
}

TEST_CASE("a tree is as fast as its GPUs with three children, which it has from four nodes on") {
  const auto on = [](int nodes) {
    return Case{frictionless,
                forced("Tree", "Simple"),
                one_channel,
                hopper("{third_child: 2, simple: {warp_rate: 0.1GB/s}}"),
                "{topology: {preset: hgx-h100, nodes: " + std::to_string(nodes) + "}, sizes: 2GB}",
                "job: {gpus_per_thread: 8}"}
        .us();
  };
  // The way down has 8 warps.
  CHECK(on(3) == about(2e9 / 800, 0.01));
  CHECK(on(4) == about(3 * 2e9 / 800, 0.01));
}

TEST_CASE("half of the warps have more than half of the rate") {
  // Of the time of 16 warps, one half stays as it is, and the other doubles.
  const Case ring{frictionless,
                  four_gpus,
                  forced("Ring", "Simple"),
                  one_channel,
                  hopper("{warp_contention: 0.5, simple: {warp_rate: 1GB/s}}"),
                  "{sizes: 64MiB, nccl: {env: {NCCL_NTHREADS: 256}}}"};
  CHECK(ring.us(true) == exactly(1.5 * 7 * (16_MiB).real() / 16e3));
}

TEST_CASE("each slice that a channel sends to the network waits for its proxy's flags") {
  // 128 MiB are 1,024 slices.
  const Case pair{frictionless, two_nodes, one_channel, "costs: {host: {proxy_flags: 10us}}",
                  "{collective: sendrecv, sizes: 128MiB}"};
  CHECK(pair.us(true) == about(1024 * 10, 0.01));
  const Case grace{frictionless, "{topology: {preset: gh200-4, nodes: 2}, job: {gpus_per_node: 1}}",
                   one_channel, "costs: {host: {proxy_flags: 1000us, c2c_proxy_flags: 100us}}",
                   "{collective: sendrecv, sizes: 128MiB}"};
  CHECK(grace.us(true) == about(1024 * 100, 0.01));
}

TEST_CASE("all-to-all sends (n-1)/n of the buffer") {
  CHECK(Case{frictionless, four_gpus, "{collective: alltoall, sizes: 900MB}"}.us(true) ==
        about(0.75 * 900e6 / 450e3));
  // Over two nodes, half of each buffer goes through one NIC.
  const Case across{frictionless, "topology: {preset: hgx-h100, nodes: 2}",
                    "{collective: alltoall, sizes: 200MB}"};
  CHECK(across.us(true) == about(100e6 / 50e3, 0.02));
  CHECK(across.bottleneck() == Limit::nic);
}

TEST_CASE("NVLS puts 1 + 1/n of the message on each link") {
  CHECK(Case{frictionless, four_gpus, forced("NVLS", "Simple"), "sizes: 1GiB"}.us(true) ==
        about(1.25 * (1_GiB).real() / 450e3));
}

TEST_CASE("eight slots a round trip bound a connection") {
  // A slot of 512 KiB comes back after 10.5 us on the wire and 1 ms each way. 800 slots take 100 turns.
  const Case far{frictionless,
                 two_nodes,
                 forced("Ring", "Simple"),
                 one_channel,
                 "{collective: broadcast, sizes: 400MiB}",
                 "costs: {network: {infiniband: {latency: 1ms}}}"};
  CHECK(far.us(true) == about(100 * 2010.5, 0.015));
  CHECK(far.bottleneck() == Limit::window);
}

TEST_CASE("a thread that launches on four GPUs pays four launches a call") {
  const Case job{frictionless, four_gpus, "{sizes: 64, job: {gpus_per_thread: 4, iterations: 20}}",
                 "costs: {host: {launch: 5us}}"};
  CHECK(job.us() == exactly(20));
  CHECK(job.bottleneck() == Limit::launch);
}

TEST_CASE("a launch takes longer for each channel that the rank uses") {
  const std::string calls = "{job: {gpus_per_thread: 4, iterations: 20}}";
  const std::string costs = hopper("{kernel_launch: 3us, launch_per_channel: 10us}");
  const Case ring{frictionless,
                  four_gpus,
                  calls,
                  costs,
                  forced("Ring", "LL"),
                  "{sizes: 1MiB, nccl: {env: {NCCL_MAX_NCHANNELS: 4}}}"};
  CHECK(ring.us() == about(4 * (3 + 4 * 10)));
}

TEST_CASE("LL's small stores get less of NVLink, and Simple's do not") {
  const auto us = [](const std::string& protocol, const std::string& costs) {
    return Case{frictionless, four_gpus, forced("Ring", protocol), "sizes: 256MiB", hopper(costs)}.us();
  };
  CHECK(us("LL", "{ll_efficiency: 0.5}") == about(2 * us("LL", "{}")));
  CHECK(us("LL128", "{ll128_efficiency: 0.5}") == about(2 * us("LL128", "{}")));
  CHECK(us("Simple", "{ll_efficiency: 0.5, ll128_efficiency: 0.5}") == exactly(us("Simple", "{}")));
}

TEST_CASE("a message asks first once its bytes on the wire, flags included, pass the eager size") {
  const auto us = [](const std::string& protocol, const std::string& size) {
    return Case{frictionless, forced("Ring", protocol), two_nodes,
                "{collective: broadcast, sizes: " + size + "}",
                "costs: {network: {infiniband: {eager_size: 4KiB, rendezvous: 1000us}}}"}
        .us();
  };
  CHECK(us("LL", "2KiB") < 100);
  CHECK(us("LL", "4KiB") > 400);
  CHECK(us("Simple", "4KiB") < 100);
}

TEST_CASE("without GPUDirect the data crosses the switch's uplink twice") {
  // The GPU's writes to host memory and the NIC's share the way up: half of 63 GB/s, under the NIC's 50.
  // Sends wait for no data, so they keep it full. A ring of two, with a chunk a channel in flight, does not.
  const Case staged{
      frictionless, "{collective: sendrecv, sizes: 630MB}",
      "topology: {gpu: h100, pcie: gen5 x16, numa_nodes: [{devices: [{switch: [gpu, nic]}]}], nodes: 2}",
      "topology: {network: {kind: infiniband, speed: 400Gb/s, gdr: false}}",
      "costs: {pcie: {channel_read_rate: 1TB/s, channel_write_rate: 1TB/s}}"};
  CHECK(staged.us(true) == about(2 * 630e6 / 63e3, 0.02));
  CHECK(staged.bottleneck() == Limit::pcie);
}

TEST_CASE("a connection's queue pairs have messages in flight on their own paths at once") {
  // Each of two spines carries half of a NIC's 50 GB/s. ECMP puts two queue pairs on one or on both.
  const auto spread = [](const std::string& queue_pairs) {
    return Case{
        frictionless, two_nodes,
        "topology: {fabric: {nodes_per_leaf: 1, spines: 2, speed: 200Gb/s, routing: ecmp, seeds: 9}}",
        "{collective: transfer, transfer: {channels: 1, chunk: 100kB}, sizes: 100MB}",
        "nccl: {env: {NCCL_IB_SPLIT_DATA_ON_QPS: 0, NCCL_IB_QPS_PER_CONNECTION: " + queue_pairs + "}}"}
        .run()
        .seeds.value();
  };
  CHECK(spread("1").best.time.us() == about(4000));
  CHECK(spread("2").best.time.us() == about(2000));
  CHECK(spread("2").worst.time.us() == about(4000));
}

TEST_CASE("one rank copies, and no bytes cost a launch") {
  const std::string lone = "{topology: hgx-h100, job: {gpus_per_node: 1}, costs: {host: {launch: 3us}}}";
  CHECK(Case{frictionless, lone, hopper("{memory_copy: 1000GB/s}"), "sizes: 1GB"}.us() == exactly(1003));
  CHECK(Case{frictionless, lone, "{sizes: 0, job: {gpus_per_node: 8, iterations: 20}}"}.us() == exactly(3));
}

/// Two ranks that each receive before they send.
class Deadlock final : public Schedule {
 public:
  Deadlock() : Schedule({Collective::all_reduce, 4_B}, {Algorithm::ring, Protocol::ll, {4_B}}, 2) {
    for (const int rank : {0, 1}) {
      add(Lane{rank,
               0,
               Protocol::ll,
               16,
               1,
               {connect(0, 1 - rank, rank, Protocol::ll)},
               {connect(0, rank, 1 - rank, Protocol::ll)}});
    }
  }
  Step step(const Lane& /*lane*/, std::int64_t /*index*/) const override {
    return {{{}, 4_B}, {0, 1}, input, output, {0, 1}};
  }
};

TEST_CASE("a stalled simulation says who waits for whom") {
  const Case pair{"{topology: hgx-h100, job: {gpus_per_node: 2}}"};
  const Deadlock deadlock;
  CHECK_THROWS_WITH_AS(simulate(pair.system, std::array<const Schedule*, 1>{&deadlock}, {}, {}),
                       "the simulation stalled at 0.000 us:\n"
                       "  rank 0 waits on channel 0 for data from rank 1\n"
                       "  rank 1 waits on channel 0 for data from rank 0",
                       Stall);
}

}  // namespace
}  // namespace collsim

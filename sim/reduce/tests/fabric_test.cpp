#include <fmt/core.h>

#include <random>

#include "model/base/tests/expect_error.hpp"
#include "model/schedule/check.hpp"
#include "sim/experiment/culprit.hpp"
#include "sim/experiment/tests/case.hpp"
#include "sim/reduce/repetition.hpp"

namespace collsim {
namespace {

/// One GPU and so one NIC of 50 GB/s on each node.
std::string thin_nodes(int nodes, const std::string& fabric = "none") {
  return fmt::format("{{topology: {{preset: hgx-h100, nodes: {}, fabric: {}}}, job: {{gpus_per_node: 1}}}}",
                     nodes, fabric);
}

/// Each node of the first half sends to one of the second, in 2,000 us if nothing is in its way.
const std::string one_way = "{collective: transfer, transfer: {channels: 1, chunk: 100kB}, sizes: 100MB}";
const std::string large_ring = "{nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple}}, sizes: 64MiB}";

std::string faults(const std::string& list) { return "faults: [" + list + "]"; }

struct Verdict {
  explicit Verdict(const Case& faulty) : results{faulty.run()} {
    find_culprits(faulty.experiment, results, {}, warnings);
  }

  const std::optional<Culprit>& culprit() const { return results[0].culprit; }
  bool finds_no_traffic() const {
    return !warnings.messages().empty() && mentions(warnings.messages()[0], "no traffic");
  }

  std::vector<CallResult> results;
  Warnings warnings;
};

TEST_CASE("each switch after the first adds its hop") {
  const auto latency = [](const std::string& placement) {
    return Case{frictionless,
                thin_nodes(8, "{nodes_per_leaf: 2, nodes_per_pod: 4}"),
                one_way,
                "sizes: 16",
                "costs: {network: {infiniband: {latency: 3us, switch_hop: 1us}}}",
                "job: {placement: " + placement + "}"}
        .us();
  };
  // The receiver ends after one way, and the sender at once; nccl-tests prints the mean.
  CHECK(2 * latency("[0, 1]") == about(3));
  CHECK(2 * latency("[0, 2]") == about(3 + 2));
  CHECK(2 * latency("[0, 4]") == about(3 + 4));
}

TEST_CASE("oversubscription divides the rate of what leaves a leaf or a pod") {
  const auto sent = [](const std::string& fabric, const std::string& more = "{}") {
    return Case{frictionless, thin_nodes(8, fabric), one_way, more}.us();
  };
  CHECK(sent("{nodes_per_leaf: 4}") == about(2000));
  CHECK(sent("{nodes_per_leaf: 4, oversubscription: 2}") == about(4000));
  CHECK(sent("{nodes_per_leaf: 4, oversubscription: 4}", "job: {placement: [0, 1, 4, 5, 2, 3, 6, 7]}") ==
        about(2000));
  // For the 32 ports of a rack, or of a pod, 16:1 leaves two links up.
  CHECK(sent("{wiring: top_of_rack, nodes_per_leaf: 4, oversubscription: 16}") == about(4000));
  CHECK(sent("{nodes_per_leaf: 2, nodes_per_pod: 4, oversubscription: [1, 16]}") == about(4000));
  CHECK(sent("{switches: {a: {nodes: 0-3}, b: {nodes: 4-7, switches: a, links: 2, speed: 100Gb/s}}}") ==
        about(16000));

  const Bottleneck bottleneck =
      Case{frictionless, thin_nodes(8, "{nodes_per_leaf: 4, oversubscription: 2}"), one_way}.diagnosis();
  CHECK(bottleneck.kind == Limit::fabric);
  CHECK(bottleneck.name == "leaf0 -> spines");
}

TEST_CASE("ECMP puts two flows on one link with some seeds, and more queue pairs even them out") {
  const std::string two_flows = thin_nodes(4, "{nodes_per_leaf: 2, routing: ecmp, seeds: 9}");
  const Case hashed{frictionless, two_flows, one_way};
  const CallResult result = hashed.run();
  const SeedSpread spread = result.seeds.value();
  CHECK(spread.best.time.us() == about(2000));
  CHECK(spread.worst.time.us() == about(4000));
  CHECK(result.time() == spread.median.time);
  CHECK(run_call(hashed.system, result.call, result.choice, {}).time() == spread.median.time);
  CHECK(run_calls(hashed.system, {result.call}, {{}, false, 4})[0].seeds.value().median.seed ==
        spread.median.seed);

  const std::string unlucky = fmt::format("topology: {{fabric: {{seed: {}, seeds: 1}}}}", spread.worst.seed);
  const Case collision{frictionless, two_flows, one_way, unlucky};
  CHECK(collision.timing().time == spread.worst.time);
  CHECK(collision.bottleneck() == Limit::fabric);
  CHECK(mentions(collision.timing().busiest[Limit::fabric].value().name, "2 flows"));
  // Of 128 queue pairs, a link gets 64, give or take 6.
  const std::string pairs = "nccl: {env: {NCCL_IB_QPS_PER_CONNECTION: 64, NCCL_IB_SPLIT_DATA_ON_QPS: 1}}";
  CHECK(Case{frictionless, two_flows, one_way, unlucky, pairs}.us() < 2000 * 1.25);
  CHECK(Case{frictionless, two_flows, one_way, unlucky, pairs, "nccl: {env: {NCCL_IB_SPLIT_DATA_ON_QPS: 0}}"}
            .us() < 3000);
  CHECK(Case{thin_nodes(2), one_way, pairs}.warns("queue pairs matter only"));
}

TEST_CASE("static routing keeps flows apart unless their destinations share a link") {
  const auto sent = [](const std::string& placement) {
    return Case{frictionless, thin_nodes(8, "{nodes_per_leaf: 4, oversubscription: 2, routing: static}"),
                one_way, "job: {placement: " + placement + "}"}
        .us();
  };
  // Of two links up, one leads to the even nodes and one to the odd.
  CHECK(sent("[0, 2, 4, 5]") == about(2000));
  CHECK(sent("[0, 1, 4, 6]") == about(4000));
}

TEST_CASE("spraying costs where links are full, and PFC where flows collide") {
  const auto sent = [](const std::string& kind, const std::string& fabric, const std::string& job = "{}") {
    return Case{frictionless,
                thin_nodes(8, "{nodes_per_leaf: 4, " + fabric + "}"),
                one_way,
                "{topology: {network: {kind: " + kind + "}}, job: " + job + "}",
                "costs: {fabric: {spray_efficiency: 0.8, pause_efficiency: 0.5}}",
                "costs: {network: {roce: {efficiency: 1, message_gap: 0us, latency: 0us, completion: 0us}}}"}
        .us();
  };
  CHECK(sent("infiniband", "routing: adaptive") == about(2000 / 0.8));
  CHECK(sent("infiniband", "routing: adaptive", "{placement: [0, 4]}") == about(2000));
  CHECK(sent("roce", "routing: static") == about(2000, 0.02));
  CHECK(sent("roce", "routing: static, oversubscription: 4") == about(8000 / 0.5, 0.02));
  CHECK(sent("infiniband", "routing: static, oversubscription: 4") == about(8000));
}

TEST_CASE("TCP's sockets are hashed apart") {
  const auto sent = [](int sockets) {
    // The 8 links up carry 1 Gb/s each, and a flow 100 MB in 0.8 s.
    return Case{thin_nodes(2, "{nodes_per_leaf: 1, speed: 1Gb/s}"),
                "topology: {network: {kind: tcp, speed: 8Gb/s}}", one_way,
                "{job: {iterations: 1}, transfer: {chunk: 1MiB}}",
                fmt::format("nccl: {{env: {{NCCL_SOCKET_NTHREADS: 1, NCCL_NSOCKS_PERTHREAD: {}}}}}", sockets)}
        .us();
  };
  CHECK(sent(1) == about(0.8e6, 0.1));
  CHECK(sent(16) < sent(1) / 2);
}

TEST_CASE("a fault that NCCL cannot see changes only the time") {
  const auto sent = [](const std::string& list) {
    return Case{frictionless, thin_nodes(8, "{nodes_per_leaf: 4}"), one_way, faults(list)}.us();
  };
  CHECK(sent("{node: 0-3, cable: net0, speed: 100Gb/s}") == about(8000));
  CHECK(sent("{node: 4-7, pcie: gpu0, speed: 25GB/s}") == about(4000));
  CHECK(sent("{link: [leaf8, spine1], down: true}") == about(2000 * 4 / 3.0));
  CHECK(sent("{link: [leaf8, spine1], down: true}, {switch: spine2, down: true}") == about(4000));
  CHECK(sent("{link: [leaf8, spine1], down: true}, {link: [leaf0, spine2], down: true}") == about(4000));
  CHECK(sent("{switch: all, background: 20%}") == about(2500));
  // The senders' leaf fills its links by their rates. It gives a spine whose link down is at a quarter half a
  // share, or 1/7 of 400 MB, for 12.5 GB/s.
  CHECK(sent("{link: [leaf0, spine1], speed: 25%}") == about(2000 * 4 / 3.25));
  CHECK(sent("{link: [leaf8, spine1], speed: 25%}") == about(400e6 / 7 / 12.5e3));

  const std::string one_node = "{topology: hgx-h100, sizes: 900MB}";
  const Case slow{frictionless, large_ring, one_node, faults("{nvlink: gpu3, speed: 50%}")};
  CHECK(slow.system.plan().channels() == Case{one_node}.system.plan().channels());
  CHECK(slow.us() == about(2 * 7 / 8.0 * 900e6 / 225e3));
}

TEST_CASE("a fault that NCCL sees changes the plan of every node") {
  const auto search = [](const std::string& list) {
    return Case{"topology: {preset: hgx-a100, nodes: 3}", faults(list)}.system.plan().ring_search();
  };
  const auto rate = [&](const std::string& list) {
    return (search(list).bw_inter * search(list).channels).gigabytes();
  };
  CHECK(rate("") == about(8 * 24));
  CHECK(rate("{node: 1, cable: net2, speed: 10%}") == about(8 * 24));
  CHECK(rate("{node: 1, nic: net2, down: true}") == about(7 * 24));
  CHECK(rate("{node: 1, nic: net2, speed: 10%}") == about(7 * 24));
  CHECK(rate("{node: 1, pcie: net2, width: 1}") == about(7 * 24));
  // Six links of 20 GB/s carry five rings, and a sixth ends at that GPU.
  CHECK(rate("{node: 1, nvlink: gpu2, links_down: 6}") == about(6 * 24));
  CHECK(search("{node: 1, gdr: false}").type_inter >= PathType::phb);

  const Case no_gdr{thin_nodes(3), faults("{node: 1, gdr: false}")};
  const Hop into = no_gdr.system.plan().hop(Algorithm::ring, 0, 0, 1);
  CHECK((into.send.gdr && !into.receive.gdr));
}

TEST_CASE("a late start is spread over the timed calls") {
  const std::string calls = "{topology: hgx-h100, job: {iterations: 10}, sizes: 4MiB}";
  const std::string late = faults("{rank: 7, late: 2ms}");
  CHECK(Case{large_ring, calls, late}.us() == about(Case{large_ring, calls}.us() + 200, 0.02));
  CHECK(Case{large_ring, calls, late}.diagnosis().name == "rank 7 starts late");
  const Case behind_the_root{calls, late, "{collective: broadcast, sizes: 1KiB}"};
  CHECK(behind_the_root.us() == about(behind_the_root.us(true), 0.02));
}

TEST_CASE("the culprit is the fault that it helps most to mend") {
  const auto judge = [](const std::string& list) {
    return Verdict(
        Case{frictionless, thin_nodes(4, "{nodes_per_leaf: 2}"), large_ring, "sizes: 1GiB", faults(list)});
  };
  const std::string slow = "{node: 1, cable: net0, speed: 50%}";
  const Verdict two = judge(slow + ", {node: 2, cable: net0, speed: 25%}");
  CHECK(two.culprit().value().fault == 1);
  CHECK(ratio(two.culprit().value().mended.value(), two.culprit().value().healthy) == about(2, 0.05));

  const Verdict hidden =
      judge("{switch: spine0, background: 10%}, " + slow + ", {node: 3, cable: net0, speed: 50%}");
  CHECK(hidden.culprit().value().fault == 1);
  CHECK_FALSE(hidden.culprit().value().mended);

  // Each leaf has two links up and one ring to carry.
  const Verdict harmless = judge("{switch: spine0, down: true}");
  CHECK_FALSE(harmless.culprit());
  CHECK_FALSE(harmless.finds_no_traffic());
  for (const char* idle : {"{node: 1, nic: net7, down: true}", "{node: 1, nvlink: gpu0, speed: 1%}",
                           "{link: [leaf7, spine0], speed: 1%}"}) {
    CHECK_FALSE(judge(idle).culprit());
    CHECK(judge(idle).finds_no_traffic());
  }
}

TEST_CASE("faults that stop the job, and slips in them, are refused") {
  const auto refused = [](const std::string& list, std::string_view words) {
    expect_input_error(
        [&] {
          Case{thin_nodes(2, "{nodes_per_leaf: 1}"), "topology: {network: {nics_per_node: 1}}", large_ring,
               faults(list)}
              .run();
        },
        {words});
  };
  refused("{node: 1, nic: net0, down: true}", "no NIC left");
  refused("{node: 1, pcie: gpu0, down: true}", "it uses 'gpu0'");
  refused("{switch: spine0, down: true}", "no path");
  refused("{switch: leaf0, down: true}", "takes their NICs down");
  refused("{node: 2, gdr: false}", "from 0 to 1");
  refused("{node: 0, nic: net0}", "what is wrong");
  refused("{node: 0, nic: net9, down: true}", "net0");
  refused("{node: 0, cable: net0, speed: 800Gb/s}", "a part of the link's 400Gb/s");
  refused("{node: 0, cable: net0, background: 100%}", "leaves it working");
  refused("{node: 0, pcie: gpu0, width: 32}", "no more than");
  refused("{node: 0, nvlink: [gpu0, gpu1], down: true}", "name one GPU");
  refused("{link: [leaf0, leaf1], down: true}", "no link joins");
  refused("{rank: 2, late: 1ms}", "from 0 to 1");
}

TEST_CASE("only even hardware and routes have a period") {
  const auto period = [](const std::string& fabric, const std::string& more = "{}") {
    const Case one{thin_nodes(8, fabric), more};
    const Repetition repetition = find_repetition(one.system);
    CHECK(repetition.obstacle.empty() == repetition.period.has_value());
    return repetition.period.value_or(0);
  };
  CHECK(period("none") == 1);
  CHECK(period("{nodes_per_leaf: 2}") == 2);
  CHECK(period("{nodes_per_leaf: 2}", "job: {nodes: 6}") == 2);
  CHECK(period("{nodes_per_leaf: 3}") == 0);
  CHECK(period("{nodes_per_leaf: 2, routing: ecmp}") == 0);
  CHECK(period("{nodes_per_leaf: 2, routing: static}") == 0);
  CHECK(period("{nodes_per_leaf: 2, nodes_per_pod: 4}") == 0);
  CHECK(period("{nodes_per_leaf: 2}", "job: {placement: scattered}") == 0);
  CHECK(period("none", faults("{rank: 0, late: 1us}")) == 0);
  CHECK(period("none", "topology: {node_types: [{at: 1, preset: hgx-h200}]}") == 0);
  // What lies outside the job does not count.
  CHECK(period("none", "{topology: {node_types: [{at: 7, preset: hgx-h200}]}, job: {nodes: 7}}") == 1);
  CHECK(period("none", "{faults: {node: 7, gdr: false}, job: {nodes: 7}}") == 1);
  CHECK(period("none", "{faults: {node: 6, gdr: false}, job: {nodes: 7}}") == 0);
}

/// Mixed nodes on some fabric, with a fault, in some placement.
std::string random_cluster(unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&](std::initializer_list<std::string_view> options) {
    return options.begin()[random() % options.size()];
  };
  const auto type =
      pick({"preset: hgx-h100-4", "preset: hgx-a100", "network: {nics_per_node: 2}", "p2p: false"});
  const auto fabric = pick({"nodes_per_leaf: 2, oversubscription: 1",
                            "nodes_per_leaf: 2, wiring: top_of_rack, oversubscription: 8",
                            "nodes_per_leaf: 2, nodes_per_pod: 4, oversubscription: [1, 4]"});
  const auto routing = pick({"ecmp", "adaptive", "static"});
  const auto fault =
      pick({"node: 1, nic: net0, down: true", "node: 0, gdr: false", "node: 2, pcie: gpu0, width: 4",
            "node: 0, nvlink: gpu1, down: true", "node: 1, cable: net1, speed: 30%",
            "switch: spine0, down: true", "rank: 2, late: 300us"});
  const auto placement = pick({"nodes: 3", "placement: scattered", "placement: [4, 1, 0]"});
  const auto gpus = pick({"1", "3", "6"});
  const auto collective = pick({"all_reduce", "all_reduce", "all_gather", "reduce", "alltoall", "sendrecv"});
  const std::int64_t size = std::int64_t{16} << random() % 16;
  return fmt::format(
      "{{topology: {{preset: hgx-h100, nodes: 5, node_types: [{{at: [1, 3], {}}}], fabric: {{{}, routing: "
      "{}}}}}, faults: [{{{}}}], "
      "job: {{{}, gpus_per_node: {}, iterations: 4}}, collective: {}, sizes: {{min: {}, max: {}}}}}",
      type, fabric, routing, fault, placement, gpus, collective, size * 32, size * 32);
}

TEST_CASE("random clusters run right collectives, and their shortcuts hold") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const std::string yaml = random_cluster(seed);
    INFO(yaml);
    const Case mixed{yaml};
    const CallResult result = mixed.run(true);
    CHECK(mixed.system.layout().ranks() == mixed.scenario.ranks());
    CHECK(find_data_flow_fault(*make_schedule(mixed.system.layout(), result.call, result.choice))
              .value_or("") == "");
    CHECK(mixed.us() == about(result.time().us(), 0.02));
  }
}

TEST_CASE("a fabric that adds no hop and never blocks changes no time") {
  for (const char* collective : {"all_reduce", "alltoall"}) {
    const std::string job = fmt::format(
        "{{topology: {{preset: hgx-a100, nodes: 4}}, job: {{gpus_per_node: 4, iterations: 2}}, collective: "
        "{}, sizes: 16MiB, "
        "costs: {{network: {{infiniband: {{switch_hop: 0us}}}}, fabric: {{spray_efficiency: 1}}}}}}",
        collective);
    const Time flat = Case{job}.timing(true).time;
    CHECK(Case{job, "topology: {fabric: {nodes_per_leaf: 4, wiring: top_of_rack}}"}.timing(true).time ==
          flat);
    CHECK(Case{job, "topology: {fabric: {nodes_per_leaf: 2}}"}.us(true) == about(flat.us(), 0.02));
  }
}

}  // namespace
}  // namespace collsim

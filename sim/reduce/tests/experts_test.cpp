#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "model/base/tests/expect_error.hpp"
#include "sim/experiment/tests/case.hpp"
#include "sim/reduce/record_call.hpp"

namespace collsim {
namespace {

const std::string ideal_deepep = frictionless + R"(
  deepep: {nvlink_efficiency: 1, nic_efficiency: 1, low_latency_kernel: 0us}
topology: {preset: hgx-h100, nodes: 2}
collective: moe_combine
)";
/// A token of the combine has 14,336 bytes.
const std::string direct_tokens = "moe: {kernel: low_latency, tokens: 128}";

double us_at(double bytes, double gigabytes) { return bytes / gigabytes / 1e3; }

void check_both_ways(const Case& job, double us, double tolerance = 0.02) {
  CHECK(job.us() == about(us, tolerance));
  CHECK(job.us(/*exact=*/true) == about(us, tolerance));
}

TEST_CASE("the low-latency kernels send a copy for each expert, through each GPU's own NIC") {
  // Half of a rank's 128 x 8 copies leave its node.
  const double leaving = 512 * 14336.0;
  check_both_ways(Case({ideal_deepep, direct_tokens}), us_at(leaving, 50));
  check_both_ways(Case({ideal_deepep, direct_tokens, "topology: {network: {speed: 100Gb/s}}"}),
                  us_at(leaving, 12.5));
  check_both_ways(
      Case({ideal_deepep, direct_tokens, "topology: {network: {speed: 100Gb/s, nics_per_node: 4}}"}),
      us_at(2 * leaving, 12.5));
  check_both_ways(Case({ideal_deepep, direct_tokens, "faults: {node: 1, cable: net3, speed: 25%}"}),
                  us_at(leaving, 12.5));
  // The hot rank returns three times as many.
  check_both_ways(Case({ideal_deepep, direct_tokens, "moe: {skew: 3}"}), us_at(3 * leaving, 50));
  // In one node, seven eighths cross 450 GB/s of NVLink.
  check_both_ways(Case({ideal_deepep, direct_tokens, "topology: {nodes: 1}"}), us_at(896 * 14336.0, 450));
}

TEST_CASE("the normal kernels cross the network once for each node") {
  // A token picks all 16 experts, so it goes to the other node once and not 8 times, with 8 + 16 x 4 bytes
  // more. NVLink carries 14 copies of it, which adds one round in 16.
  const std::string all_experts = "moe: {tokens: 1024, experts: 16, top_k: 16, sms: 8}";
  const std::string slow_nics = "topology: {network: {speed: 50Gb/s}}";
  const double bytes = 1024 * 14416.0;
  check_both_ways(Case({ideal_deepep, all_experts, slow_nics}),
                  us_at(bytes, 6.25) + us_at(14 * bytes, 450) / 16);
  CHECK(Case({ideal_deepep, all_experts}).bottleneck() == Limit::nvlink);
  // Kept to one node, half of the tokens stay in their own.
  const Case kept({ideal_deepep, slow_nics, "moe: {tokens: 1024, top_k: 2, max_nodes: 1, sms: 8}"});
  CHECK(kept.us() == about(us_at(512 * 14352.0, 6.25), 0.02));
}

TEST_CASE("a GPU that drives its NIC pays nothing for a proxy") {
  const std::string slow_proxy = "costs: {network: {infiniband: {request: 50us, completion: 50us}}}";
  for (const std::string& layer : {direct_tokens, std::string("moe: {tokens: 256}")})
    CHECK(Case({ideal_deepep, layer, slow_proxy}).us(true) == Case({ideal_deepep, layer}).us(true));
}

TEST_CASE("a long round trip leaves the normal kernels their queues' worth of tokens") {
  // One channel has 32 rounds and room for 8, so it waits for three round trips, and ends half of one later.
  const Case far({ideal_deepep,
                  "{moe: {tokens: 512, hidden: 512, experts: 16, top_k: 16, sms: 2}, "
                  "topology: {network: {rtt: 2ms}}}"});
  check_both_ways(far, 3.5 * 2000);
  CHECK(far.timing().path[Limit::window] > far.timing().time / 2);
}

TEST_CASE("an NVLink domain is one node, and only crossing rails needs the spines") {
  const std::string racks = "{collective: moe_dispatch, topology: {preset: gb200-nvl72, nodes: 8}}";
  CHECK(!Case({racks}).timing().busiest[Limit::nic]);
  CHECK(Case({racks, "topology: {nodes_per_domain: 4}"}).timing().busiest[Limit::nic]);

  const std::string rails =
      "topology: {nodes: 4, fabric: {nodes_per_leaf: 4, oversubscription: 4, routing: adaptive}}";
  CHECK(!Case({ideal_deepep, rails}).timing().busiest[Limit::fabric]);
  // Of a rank's copies, 3/4 leave its node and 7/8 of those its rail, for a quarter of its NIC's rate.
  check_both_ways(Case({ideal_deepep, direct_tokens, rails}), us_at(1024 * 0.75 * 0.875 * 14336, 12.5));
}

TEST_CASE("tokens keep to one plane, and pay for the distance between sites") {
  const std::string planes =
      "topology: {nodes: 4, fabric: {nodes_per_leaf: 2, planes: 8, routing: adaptive}}";
  // Each rank's 768 copies for other nodes leave by the NICs of their receivers' planes.
  const Case relayed({ideal_deepep, direct_tokens, planes});
  check_both_ways(relayed, us_at(768 * 14336.0, 50));
  CHECK(relayed.warns("as PXN does"));
  const Case lacking({ideal_deepep, direct_tokens, planes, "faults: {node: 1, nic: net2, down: true}"});
  CHECK(lacking.us() > relayed.us() * 1.2);
  CHECK(lacking.us() == about(lacking.us(/*exact=*/true), 0.05));

  const auto apart = [](const char* distance) {
    return fmt::format(
        "topology: {{nodes: 4, fabric: {{routing: adaptive, sites: {{count: 2, links: 64, distance: {}}}}}}}",
        distance);
  };
  // Light takes about 4.9 us for a kilometre of fibre, and nothing waits for an answer.
  check_both_ways(Case({ideal_deepep, direct_tokens, apart("101km")}),
                  Case({ideal_deepep, direct_tokens, apart("1km")}).us() + 490, 0.03);
  const Case forwarded({ideal_deepep, apart("1000km")});
  CHECK(forwarded.us() > 3 * 4900);
  CHECK(forwarded.us() == about(forwarded.us(/*exact=*/true), 0.05));
}

TEST_CASE("link sums agree with --exact on random expert layers") {
  std::mt19937 random(3);
  const auto any_of = [&]<class T>(std::initializer_list<T> options) {
    return options.begin()[random() % options.size()];
  };
  std::vector<double> errors;
  for (int trial = 0; trial < 40; ++trial) {
    const int nodes = any_of({1, 2, 4, 4});
    const char* machine = any_of({"preset: hgx-h800", "preset: hgx-b200, network: {nics_per_node: 4}",
                                  "preset: hgx-h100, network: {kind: roce, nics_per_node: 16}",
                                  "preset: gb200-nvl72, nodes_per_domain: 2"});
    const char* fabric = any_of({"routing: ecmp, seed: 1", "routing: adaptive, wiring: top_of_rack",
                                 "routing: static, wiring: top_of_rack"});
    const char* kernel =
        any_of({"tokens: 1024", "tokens: 768, max_nodes: 2", "kernel: low_latency, tokens: 64"});
    const char* fault = any_of({"", "", "{node: 0, nvlink: gpu1, speed: 40%}"});
    const char* collective = any_of({"moe_dispatch", "moe_combine"});
    const std::string text = fmt::format(
        "{{topology: {{{}, nodes: {}, fabric: {}}}, collective: {}, moe: {{{}, experts: 64, skew: {}}}, "
        "faults: [{}]}}",
        machine, nodes,
        nodes == 4 ? fmt::format("{{nodes_per_leaf: 2, oversubscription: 2, {}}}", fabric) : "none",
        collective, kernel, any_of({1, 1, 2}), fault);
    const Case job({text});
    INFO(text);
    CHECK(job.timing().reduction == "link sums");
    errors.push_back(std::abs(job.us() / job.us(/*exact=*/true) - 1));
    CHECK(errors.back() < 0.1);
  }
  std::ranges::sort(errors);
  CHECK(errors[errors.size() / 2] < 0.02);
}

TEST_CASE("a sample of ECMP's flows loads the busiest link as all of them do") {
  // 256 ranks x 248 peers x 4 queue pairs are too many. Each uplink has hundreds, so they nearly even out.
  const std::string job =
      "{topology: {nodes: 32, fabric: {nodes_per_leaf: 8, oversubscription: 2}}, moe: {experts: 1024}}";
  const Case hashed({ideal_deepep, direct_tokens, job, "topology: {fabric: {routing: ecmp}}"});
  CHECK(hashed.timing().reduction == "link sums, fewer flows");
  // Of a rank's 248 peers, 7 share its leaf. 8 ranks share 4 uplinks, so each has 1,928 flows on average. The
  // largest of 256 such counts is about 2.8 standard deviations more.
  const double even = us_at(1024 * 241 / 256.0 * 14336, 25);
  CHECK(hashed.us() == about(even * (1 + 2.8 / std::sqrt(1928.0)), 0.02));
}

TEST_CASE("the sums on each link are the bytes that --exact moves") {
  const Case job(
      {"{topology: {preset: hgx-h800, nodes: 2}, collective: moe_combine, moe: {tokens: 1024, skew: 2}}"});
  const CallResult result = job.run();
  const CallRecord summed = record_call(job.system, result, {.slices = 0}, {});
  const CallRecord moved = record_call(job.system, result, {.slices = 0}, {.exact = true});
  REQUIRE(summed.links.size() == moved.links.size());
  for (const LinkLoad& link : moved.links) {
    const auto same = std::ranges::find(summed.links, link.name, &LinkLoad::name);
    REQUIRE(same != summed.links.end());
    CHECK(same->bytes.real() == about(link.bytes.real()));
  }
}

TEST_CASE("a workload's dispatch takes the scenario's layer, on each communicator of its group") {
  // Groups of 8 on domains of 12: the second has 4 ranks in each, and is the slowest.
  const Case job({R"(
topology: {preset: gb200-nvl72, nodes: 6, nodes_per_domain: 3}
moe: {tokens: 1024, experts: 64}
workload:
  groups: {expert: 8}
  operations:
    out: {collective: moe_dispatch, group: expert}
    again: {collective: moe_dispatch, group: expert, moe: {kernel: low_latency}}
)"});
  Warnings warnings;
  const TrainingStepTimes step = run_step(job.system, {}, warnings);
  CHECK(step.runs[1].alone.value().choice.algorithm == Algorithm::deepep_low_latency);
  const Case straddling(
      {"{topology: {preset: gb200-nvl72, nodes: 2, nodes_per_domain: 1}, collective: moe_dispatch, "
       "moe: {tokens: 1024, experts: 64}}"});
  CHECK(step.runs[0].by_itself.us() == about(straddling.us()));
  CHECK(step.time.us() == about(run_step(job.system, {{.exact = true}}, warnings).time.us(), 0.03));
}

TEST_CASE("an all-to-all with no size takes the layer's tokens") {
  const Case job(
      {"{topology: hgx-h100, collective: [moe_dispatch, alltoallv], moe: {tokens: 128, skew: 2}}"});
  REQUIRE(job.scenario.calls.size() == 2);
  for (const Call& call : job.scenario.calls) CHECK(call.size == 7392_B * 128 * 8);
}

TEST_CASE("what DeepEP cannot run is refused, and what it does not read is named") {
  const std::string usual = "{topology: {preset: hgx-h100, nodes: 2}, collective: moe_dispatch}";
  const auto refused = [&](const std::string& change, std::string_view why) {
    expect_input_error([&] { Case({usual, change}).run(); }, {why});
  };
  refused("topology: {network: {kind: tcp}}", "InfiniBand or RoCE");
  refused("topology: {preset: aws-p5}", "InfiniBand or RoCE");
  refused("topology: {preset: pcie, nodes: 1}", "needs NVLink");
  refused("faults: {node: 1, gdr: false}", "GPUDirect");
  refused("topology: {nodes: 3}", "264");
  refused("sizes: 1MiB", "moe.tokens");
  refused("moe: {kernel: low_latency, top_k: 12}", "at most 11");
  refused("moe: {hidden: 1000}", "multiple of 128");
  refused("moe: {experts: 16, top_k: 9, max_nodes: 1}", "leaves a token 8 experts");
  refused("moe: {experts: 16, skew: 3}", "already picks all");
  refused("moe: {sms: 200}", "this GPU has 132");
  refused("startup: true", "NCCL's start-up");
  CHECK(Case({usual, "nccl: {env: {NCCL_BUFFSIZE: 65536}}"}).warns("does not read NCCL's variables"));
  CHECK(Case({usual, direct_tokens, "moe: {max_nodes: 1}"}).warns("max_nodes: has no effect"));
  CHECK(Case({usual, "job: {iterations: 5}"}).warns("one kernel"));
  CHECK(Case({usual, "topology: {nodes: 32}"}).warns("another shape"));
  CHECK(Case({usual, "moe: {tokens: 16}"}).warns("exchange of counts"));
  CHECK(Case({usual, direct_tokens, "moe: {experts: 4096}"}).warns("a count for each expert"));
  CHECK(!Case({usual}).warns("DeepEP"));
  CHECK(Case({usual, "{collective: all_reduce, sizes: 8, moe: {tokens: 5}}"}).warns("moe: has no effect"));
}

TEST_CASE("experts: a GPU stays on its NIC when that is slow") {
  const double healthy = Case{ideal_deepep, direct_tokens}.us();
  CHECK(Case{ideal_deepep, direct_tokens, "faults: {node: 1, nic: net2, speed: 80%}"}.us() ==
        about(healthy / 0.8, 0.03));
  CHECK(Case{ideal_deepep, direct_tokens, "faults: {node: 1, nic: net2, speed: 10%}"}.us() ==
        about(healthy / 0.1, 0.03));
  CHECK(Case{ideal_deepep, direct_tokens, "faults: {node: 1, nic: net2, down: true}"}.us() > 1.9 * healthy);
}

}  // namespace
}  // namespace collsim

#include <fmt/core.h>

#include "sim/experiment/culprit.hpp"
#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

/// Nodes of 8 NICs at 50 GB/s, each of which takes an eighth of an all-reduce.
std::string sharp_nodes(int nodes, const std::string& fabric) {
  return fmt::format(
      "{{topology: {{preset: hgx-h100, nodes: {}, network: {{sharp: true}}, fabric: {}}}, nccl: {{env: "
      "{{NCCL_COLLNET_ENABLE: 1, NCCL_ALGO: CollnetDirect}}}}, costs: {{sharp: {{latency: 0us, efficiency: "
      "1}}}}, "
      "sizes: 80MB}}",
      nodes, fabric);
}

TEST_CASE("each leaf sends SHARP's sum over one link, however many nodes it has") {
  const std::string thin = "faults: {switch: all, speed: 1%}";
  // 10 MB at 0.5 GB/s.
  for (const char* routing : {"adaptive", "ecmp", "static"}) {
    const Case slow{frictionless, sharp_nodes(5, fmt::format("{{nodes_per_leaf: 3, routing: {}}}", routing)),
                    thin};
    CHECK(slow.us() == about(20'000, 0.02));
    CHECK(slow.bottleneck() == Limit::fabric);
  }
  CHECK(Case{frictionless, sharp_nodes(3, "{nodes_per_leaf: 3}"), thin}.us() < 400);
  // The trees of eight rails share a rack's two links of 5 GB/s.
  const Case racks{
      frictionless,
      sharp_nodes(4, "{nodes_per_leaf: 2, wiring: top_of_rack, speed: 40Gb/s, oversubscription: 80}")};
  CHECK(racks.us() == about(8000, 0.02));
}

TEST_CASE("SHARP's latency is that of the tiers that its tree crosses") {
  const auto latency = [](int nodes) {
    return Case{frictionless, sharp_nodes(nodes, "{nodes_per_leaf: 2, nodes_per_pod: 4}"),
                "{sizes: 128, costs: {network: {infiniband: {latency: 3us, switch_hop: 1us}}}}"}
        .us();
  };
  CHECK(latency(2) == about(3));
  CHECK(latency(4) == about(3 + 2));
  CHECK(latency(5) == about(3 + 4));
}

TEST_CASE("one node stands for all under SHARP's trees") {
  for (const char* collective : {"all_reduce", "all_gather", "reduce_scatter"}) {
    const Case thin{
        sharp_nodes(5, "{nodes_per_leaf: 2, nodes_per_pod: 4, speed: 50Gb/s, oversubscription: 8}"),
        fmt::format("{{collective: {}, sizes: 40MiB, job: {{iterations: 2}}}}", collective)};
    INFO(std::string(collective));
    CHECK(thin.us() == about(thin.us(true), 0.02));
    CHECK(thin.bottleneck() == Limit::fabric);
  }
}

TEST_CASE("a fault is the culprit where SHARP's tree crosses it, and idle elsewhere") {
  for (const int spine : {0, 1}) {
    const Case faulty{sharp_nodes(4, "{nodes_per_leaf: 2, routing: static}"),
                      fmt::format("{{sizes: 8MB, faults: {{switch: spine{}, speed: 10%}}}}", spine)};
    std::vector<CallResult> results{faulty.run()};
    Warnings warnings;
    find_culprits(faulty.experiment, results, {}, warnings);
    CHECK(results[0].culprit.has_value() == (spine == 0));
    CHECK(warnings.messages().empty() == (spine == 0));
  }
}

}  // namespace
}  // namespace collsim

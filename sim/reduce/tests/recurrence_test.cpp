#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/reduce/tests/random_jobs.hpp"

namespace collsim {
namespace {

Timing with_effort(const Case& job, double effort) {
  return job.experiment.predict_call(job.scenario.calls[0], {.effort = effort}).timing.value();
}

/// 32 to 128 nodes of one or two GPUs and two channels, which `--exact` still simulates quickly.
std::string pipelined_job(RandomJobs& random) {
  const int nodes = random.between(32, 128);
  const int gpus = nodes > 64 ? 1 : random.between(1, 2);
  const bool tree = random.between(0, 2) == 0;
  const std::string collective =
      tree ? "all_reduce"
           : random.one_of({"all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce"});
  const bool rooted = collective == "broadcast" || collective == "reduce";
  const std::int64_t grain = collective == "all_reduce" || rooted ? 8 : 16 * nodes * gpus;
  const std::int64_t size = (std::int64_t{random.between(1000, 1999)} << random.between(2, 25)) / 1000;

  std::string topology = fmt::format("preset: hgx-h100, nodes: {}", nodes);
  std::string oddity = "faults: []";
  const int node = random.between(0, nodes - 1);
  switch (random.between(0, 5)) {
    case 0:
      topology += ", network: {kind: roce}, fabric: {nodes_per_leaf: 8, oversubscription: 2, seed: 3}";
      break;
    case 1: topology += ", fabric: {nodes_per_leaf: 4, nodes_per_pod: 16, oversubscription: [1, 4]}"; break;
    case 2: topology += ", node_types: [{count: 3, preset: hgx-a100}]"; break;
    case 3: oddity = fmt::format("faults: {{rank: {}, late: 300us}}", node); break;
    case 4: oddity = fmt::format("faults: {{node: {}, cable: net0, speed: 25%}}", node); break;
    default: break;
  }
  return fmt::format(
      "{{topology: {{{}}}, job: {{gpus_per_node: {}, iterations: {}}}, collective: {}, {}sizes: {}, {}, "
      "nccl: "
      "{{env: {{NCCL_ALGO: {}, NCCL_MAX_NCHANNELS: 2}}}}}}",
      topology, gpus, random.one_of({"1", "5"}), collective, rooted ? fmt::format("root: {}, ", node) : "",
      (size / grain + 1) * grain, oddity, tree ? "Tree" : "Ring");
}

TEST_CASE("recurrence: rings, chains and trees are within 2% of --exact") {
  RandomJobs random(1);
  std::vector<double> errors;
  for (int trial = 0; trial < 100; ++trial) {
    const std::string text = pipelined_job(random);
    INFO(text);
    const Case job{text};
    const Time exact = job.timing(/*exact=*/true).time;
    CHECK(std::abs(ratio(job.timing().time, exact) - 1) < 0.02);
    // With this little effort the recurrence takes all that it is trusted with, and has the smallest samples.
    const Timing hurried = with_effort(job, 5'000);
    if (hurried.basis != Basis::recurrence) continue;
    CHECK(errors.emplace_back(std::abs(ratio(hurried.time, exact) - 1)) < 0.08);
  }
  REQUIRE(errors.size() >= 20);
  std::ranges::sort(errors);
  CHECK(errors[errors.size() / 2] < 0.005);
  CHECK(errors[errors.size() * 9 / 10] < 0.04);
}

TEST_CASE("recurrence: graphs, registered buffers and old releases are timed as by --exact") {
  const std::string nodes =
      "{topology: {preset: hgx-h100, nodes: 64}, job: {gpus_per_node: 4, iterations: 3}, nccl: {env: "
      "{NCCL_MAX_CTAS: 2, NCCL_MAX_NCHANNELS: 2}}}";
  for (const std::string change :
       {"{job: {graph: true}, sizes: 4KiB, nccl: {env: {NCCL_ALGO: Tree}}, costs: {host: {graph_callback: "
        "500us}}}",
        "{job: {buffers: registered}, sizes: 16MiB, nccl: {env: {NCCL_ALGO: NVLSTree}}}",
        "{job: {buffers: registered}, sizes: 64MiB, nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple}}}",
        "{sizes: 64KiB, nccl: {version: 2.8, env: {NCCL_ALGO: Tree}}, costs: {host: {work_fetch: 100us}}}"}) {
    INFO(change);
    const Case job{nodes, change};
    const Timing hurried = with_effort(job, 0);
    CHECK(hurried.basis == Basis::recurrence);
    CHECK(hurried.time.us() == about(job.us(/*exact=*/true), 0.05));
  }
}

TEST_CASE("recurrence: a fault never makes a call faster") {
  RandomJobs random(2);
  for (int trial = 0; trial < 24; ++trial) {
    const int nodes = random.between(32, 400);
    const std::string job = fmt::format(
        "{{topology: {{preset: hgx-h100, nodes: {}}}, job: {{gpus_per_node: 2}}, sizes: {}, nccl: {{env: "
        "{{NCCL_ALGO: {}, NCCL_MAX_NCHANNELS: 4}}}}}}",
        nodes, std::int64_t{8} << random.between(0, 27), random.one_of({"Ring", "Tree"}));
    const std::string fault = fmt::format("faults: {{node: {}, {}}}", random.between(0, nodes - 1),
                                          random.one_of({"cable: net0, speed: 95%", "cable: net0, speed: 50%",
                                                         "cable: net7, speed: 10%", "pcie: gpu0, width: 8"}));
    INFO(job, " with ", fault);
    CHECK(ratio(with_effort(Case{job, fault}, 0).time, with_effort(Case{job}, 0).time) > 0.999);
  }
}

TEST_CASE("recurrence: there is no cliff at the number of nodes where it takes over") {
  constexpr double effort = 20'000;
  for (const char* call : {"{sizes: 64K, nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: LL}}}",
                           "{sizes: 256M, nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple}}}",
                           "{sizes: 1M, nccl: {env: {NCCL_ALGO: Tree, NCCL_PROTO: LL128}}}"}) {
    CAPTURE(call);
    const auto on = [&](int nodes) {
      return Case{call, "{job: {gpus_per_node: 2, iterations: 3}, nccl: {env: {NCCL_MAX_NCHANNELS: 2}}}",
                  fmt::format("topology: {{preset: hgx-h100, nodes: {}}}", nodes)};
    };
    int by_events = 4;
    int by_recurrence = 256;
    while (by_recurrence - by_events > 1) {
      const int nodes = (by_events + by_recurrence) / 2;
      (with_effort(on(nodes), effort).basis == Basis::events ? by_events : by_recurrence) = nodes;
    }
    REQUIRE(with_effort(on(by_events), effort).basis == Basis::events);
    REQUIRE(with_effort(on(by_recurrence), effort).basis == Basis::recurrence);
    CHECK(ratio(with_effort(on(by_recurrence), effort).time, with_effort(on(by_events), effort).time) ==
          about(on(by_recurrence).us(/*exact=*/true) / on(by_events).us(/*exact=*/true), 0.01));
  }
}

TEST_CASE("recurrence: two lower trees give the time of a tall one") {
  for (const int nodes : {300, 513, 1000}) {
    const std::string tree = fmt::format(
        "{{topology: {{preset: hgx-h100, nodes: {}}}, sizes: 1M, nccl: {{env: {{NCCL_ALGO: Tree}}}}}}",
        nodes);
    // With any fault, every machine is timed.
    CHECK(Case{tree}.us() == about(Case{tree, "faults: {node: 5, cable: net7, speed: 99.9%}"}.us(), 0.002));
  }
}

TEST_CASE("recurrence: two shorter rings give the time of a long one") {
  for (const char* call :
       {"{sizes: 8G}", "{sizes: 64M, topology: {nodes: 1031}}", "{sizes: 2G, collective: all_gather}",
        "{sizes: 100G, job: {iterations: 1}}", "{sizes: 8G, topology: {fabric: none}}",
        R"({sizes: 100G, topology: {fabric: {nodes_per_leaf: 8, nodes_per_pod: 64,
                                             oversubscription: [8, 1]}}})",
        R"({sizes: 100G, topology: {fabric: {nodes_per_leaf: 8, nodes_per_pod: 32,
                                             oversubscription: [4, 16]}}})"}) {
    CAPTURE(call);
    const std::string ring = "{topology: {preset: hgx-h100, nodes: 1024}, nccl: {env: {NCCL_ALGO: Ring}}}";
    CHECK(Case{ring, call}.us() ==
          about(Case{ring, call, "faults: {node: 5, cable: net7, speed: 99.99%}"}.us(), 0.002));
  }
}

TEST_CASE("recurrence: NVLSTree is within 4% of --exact") {
  for (const char* size : {"100M", "300M"}) {
    const Case job{
        "{topology: {preset: hgx-h100, nodes: 32}, job: {iterations: 1}, nccl: {env: {NCCL_ALGO: NVLSTree}}}",
        fmt::format("sizes: {}", size)};
    const Timing timing = with_effort(job, 0);
    CHECK(timing.basis == Basis::recurrence);
    CHECK(timing.time.us() == about(job.us(/*exact=*/true), 0.04));
  }
}

TEST_CASE("recurrence: the events do not grow with the cluster") {
  for (const char* algorithm : {"Ring", "Tree"}) {
    for (const char* fabric :
         {"none", "{nodes_per_leaf: 32, nodes_per_pod: 256, oversubscription: [1, 7]}"}) {
      const Case huge{"{topology: {preset: hgx-h100, nodes: 16384}, job: {iterations: 1}, sizes: 2M}",
                      fmt::format("nccl: {{env: {{NCCL_ALGO: {}}}}}", algorithm),
                      fmt::format("topology: {{fabric: {}}}", fabric)};
      CHECK(huge.timing().stats.events < 1'000'000);
    }
  }
}

}  // namespace
}  // namespace collsim

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "sim/reduce/tests/random_jobs.hpp"

namespace collsim {
namespace {

/// Clusters of many nodes with few GPUs and channels each, so that simulating them whole is still quick.
class Clusters : public RandomJobs {
 public:
  using RandomJobs::RandomJobs;

  /// `size_bits` bounds the size, which is a whole number of 16 B for each rank, or else tiny.
  std::string job(int nodes, int gpus, const std::string& collective, const std::string& env, int size_bits) {
    const std::string preset = one_of({"hgx-h100", "hgx-a100", "hgx-a100-4", "aws-p5"});
    const int iterations = std::stoi(one_of({"1", "2", "5", "20"}));
    const std::int64_t grain = collective == "all_reduce" ? 4 : 16 * nodes * gpus;
    const std::int64_t size = (std::int64_t{between(1000, 1999)} << between(3, size_bits)) / 1000;
    return fmt::format(
        "{{topology: {{preset: {}, nodes: {}, fabric: none}}, job: {{gpus_per_node: {}, iterations: {}}}, "
        "collective: {}, "
        "nccl: {{env: {{{}}}}}, sizes: {}}}",
        preset, nodes, gpus, iterations, collective, env, (size / grain + 1) * grain);
  }

  std::string ring(int nodes, int gpus) {
    const std::string collective =
        one_of({"all_reduce", "all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce"});
    return job(nodes, gpus, collective, "NCCL_ALGO: Ring, NCCL_MAX_NCHANNELS: 2", 24);
  }
};

/// Holds each scenario to `--exact`, and counts what the shortcuts saved.
class Comparison {
 public:
  void check(std::initializer_list<std::string> layers) {
    std::string text;
    for (const std::string& layer : layers) text += layer + "\n";
    INFO(text);
    const Case scenario(layers);
    const Timing quick = scenario.timing();
    const Timing exact = scenario.timing(true);
    CHECK(std::abs(ratio(quick.time, exact.time) - 1) < 0.02);
    saving_ += std::log(static_cast<double>(exact.stats.events) / static_cast<double>(quick.stats.events));
    ++count_;
  }

  /// How many times fewer events a typical scenario took.
  double saving() const { return std::exp(saving_ / count_); }

 private:
  double saving_ = 0;
  int count_ = 0;
};

TEST_CASE("one node stands for all in a ring") {
  Clusters clusters(1);
  Comparison comparison;
  for (int trial = 0; trial < 30; ++trial) {
    const int gpus = clusters.between(1, 4);
    comparison.check({clusters.ring(clusters.between(3, 150 / gpus), gpus)});
  }
  CHECK(comparison.saving() > 10);
}

TEST_CASE("one node stands for all in groups of sends") {
  Clusters clusters(2);
  Comparison comparison;
  for (int trial = 0; trial < 16; ++trial) {
    const int gpus = clusters.between(1, 4);
    const int nodes = clusters.between(3, 60 / gpus);
    comparison.check(
        {clusters.job(nodes, gpus, clusters.one_of({"alltoall", "alltoall", "sendrecv"}), "", 24)});
  }
  CHECK(comparison.saving() > 10);
}

TEST_CASE("few peers stand for many") {
  Comparison comparison;
  const std::string cluster =
      "{topology: {preset: hgx-a100-4, nodes: 467, fabric: none}, job: {iterations: 2}}";
  comparison.check({cluster, "{collective: gather, root: 77, sizes: 59776K}"});
  comparison.check({cluster, "{collective: scatter, root: 900, sizes: 1868K}"});
  CHECK(comparison.saving() > 1);

  // The whole of this is too large for a test, but folding alone gives it exactly.
  const Case all{cluster, "{collective: alltoall, sizes: 59776K}"};
  const CallResult shortened = all.run();
  const Layout& layout = all.system.layout();
  const Folding folding = Folding::by_period(layout, 1);
  const auto folded = make_schedule(layout, shortened.call, shortened.choice, folding);
  CHECK(
      shortened.time().us() ==
      about(simulate(all.system, std::array<const Schedule*, 1>{folded.get()}, folding, {}).time.us(), 0.02));
}

TEST_CASE("one rank stands for the heads of a wide NVLink domain") {
  Comparison comparison;
  const std::string domain = "{topology: {preset: gb200-nvl72, nodes: 4}, job: {iterations: 2}, sizes: 300M}";
  comparison.check({domain, "nccl: {env: {NCCL_ALGO: NVLS}}"});
  comparison.check(
      {domain, "{topology: {nodes: 8, nodes_per_domain: 4}, nccl: {env: {NCCL_ALGO: NVLSTree}}}"});
  comparison.check({domain, "{job: {gpus_per_thread: 4}, sizes: 3M, nccl: {env: {NCCL_ALGO: NVLS}}}"});
  CHECK(comparison.saving() > 4);
}

TEST_CASE("channels that drift apart over many rounds are followed until they have") {
  Comparison comparison;
  comparison.check({"{topology: {preset: pcie, gpu: a100, gpus: 2, pcie_gen: 4}, sizes: 991M}"});
  comparison.check(
      {"{topology: {preset: hgx-h100, nodes: 2, network: {gdr: false}}, job: {gpus_per_node: 1}, sizes: "
       "2G}"});
}

TEST_CASE("one leaf stands for all where routing is adaptive") {
  Comparison comparison;
  for (const char* collective : {"all_reduce", "alltoall"}) {
    comparison.check(
        {"{topology: {preset: hgx-h100, nodes: 28, fabric: {nodes_per_leaf: 4, oversubscription: 4, routing: "
         "adaptive}}}",
         "{job: {gpus_per_node: 2, iterations: 3}, nccl: {env: {NCCL_ALGO: Ring}}, sizes: 56M}",
         fmt::format("collective: {}", collective)});
  }
  CHECK(comparison.saving() > 5);
}

TEST_CASE("a large job on an adaptive fat tree needs only some of its nodes") {
  Clusters clusters(5);
  Comparison comparison;
  for (int trial = 0; trial < 12; ++trial) {
    const int nodes = clusters.between(33, 50);
    const std::string fabric =
        fmt::format("topology: {{preset: hgx-h100, fabric: {{nodes_per_leaf: 4, wiring: {}, {}}}}}",
                    clusters.one_of({"rail", "top_of_rack"}),
                    clusters.one_of({"oversubscription: 2", "nodes_per_pod: 16, oversubscription: [1, 4]"}));
    comparison.check(
        {trial % 2 == 0 ? clusters.ring(nodes, 2) : clusters.job(nodes, 2, "alltoall", "", 26), fabric});
  }
  CHECK(comparison.saving() > 2);
}

TEST_CASE("the groups of one leaf or pod stand for all on three tiers") {
  Comparison comparison;
  for (const int ranks : {4, 8}) {
    comparison.check(
        {"{topology: {preset: hgx-h100, nodes: 24, fabric: {nodes_per_leaf: 2, nodes_per_pod: 4, "
         "oversubscription: 2}}, job: {gpus_per_node: 2, iterations: 2}, collective: alltoall, sizes: 8M}",
         fmt::format("nccl: {{env: {{NCCL_TESTS_SPLIT: DIV {}}}}}", ranks)});
  }
  CHECK(comparison.saving() > 4);
}

TEST_CASE("a simulation waits until it fits in memory beside the others") {
  const Case small{"{topology: hgx-h100, sizes: 1K}"};
  Progress progress;
  progress.lanes = std::int64_t{1} << 40;
  std::jthread waiting([&] { run_calls(small.system, small.scenario.calls, {{false, &progress}}); });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  CHECK(progress.done == 0);
  progress.lanes = 0;
  progress.lanes.notify_all();
  waiting.join();
  CHECK(progress.done == 1);
  CHECK(progress.lanes == 0);
}

TEST_CASE("a GPU that is alone in its node reaches none through a CPU") {
  CHECK_FALSE(Case{"{topology: hgx-h100, job: {gpus_per_node: 1}, sizes: 1K}"}.warns("through a CPU"));
  CHECK(Case{"{topology: {preset: pcie, gpu: l4, gpus: 4}, sizes: 1K}"}.warns("through a CPU"));
}

}  // namespace
}  // namespace collsim

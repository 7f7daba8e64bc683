#include "sim/reduce/exchange/exchange.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "sim/experiment/tests/case.hpp"
#include "sim/reduce/choose.hpp"
#include "sim/reduce/fabric_flows.hpp"
#include "sim/reduce/record_call.hpp"

namespace collsim {
namespace {

Timing by_batches(const Case& job, SimulationOptions options = {}) {
  options.effort = 0;
  Timing timing = job.experiment.predict_call(job.scenario.calls[0], options).timing.value();
  REQUIRE(timing.reduction.find("whole messages") != std::string::npos);
  return timing;
}

double us_of_sample(const Case& job, const ExchangeSample& sample) {
  const Call& call = job.scenario.calls[0];
  const Problem whole{job.system.layout(), call, job.system.plan().choose(call)};
  return predict_exchange({job.system, whole, {.exchange = Exchange{{sample}}}}, {}).time.us();
}

class IrregularJobs {
 public:
  explicit IrregularJobs(unsigned seed) : random_(seed) {}

  int below(int end) { return static_cast<int>(random_() % end); }
  std::string any_of(std::initializer_list<std::string> options) {
    return options.begin()[below(static_cast<int>(options.size()))];
  }

  /// Each rank's block has from 8 B to 2^`size_bits`.
  std::string job(int nodes, int gpus, int size_bits) {
    const std::string machines =
        any_of({fmt::format("preset: {}, nodes: {}", any_of({"hgx-h100", "hgx-a100-4", "aws-p5"}), nodes),
                fmt::format("preset: hgx-b200, nodes: {}, network: {{kind: roce}}", nodes),
                fmt::format("preset: hgx-h100, nodes: {}, node_types: [{{preset: hgx-a100, count: 3}}]",
                            nodes - 3)});
    const std::string fabric =
        any_of({"nodes_per_leaf: 8, routing: ecmp",
                "nodes_per_leaf: 4, nodes_per_pod: 16, oversubscription: [1, 2], routing: ecmp",
                "nodes_per_leaf: 4, nodes_per_pod: 16, oversubscription: 2, routing: adaptive",
                "nodes_per_leaf: 4, wiring: top_of_rack, routing: ecmp"});
    const std::string fault = any_of({"", fmt::format("{{rank: {}, late: 2ms}}", below(nodes * gpus)),
                                      fmt::format("{{node: {}, pcie: gpu0, speed: 30%}}", below(nodes - 3))});
    const std::string iterations = any_of({"1", "3", "20"});
    const std::string placement = any_of({"packed", "packed", "scattered"});
    return fmt::format(
        "{{topology: {{{}, fabric: {{{}}}}}, job: {{gpus_per_node: {}, iterations: {}, placement: {}}}, "
        "faults: [{}], "
        "sizes: {}}}",
        machines, fabric, gpus, iterations, placement, fault,
        (std::int64_t{8} << below(size_bits - 2)) * nodes * gpus);
  }

 private:
  std::mt19937 random_;
};

/// Of batches against --exact.
double error_of(const std::string& job, const std::string& call) {
  const Case scenario{job, call};
  return std::abs(by_batches(scenario).time.us() / scenario.us(true) - 1);
}

/// Jobs this small have a batch or two on each channel, in which the order of single slices shows most. By
/// default the event engine runs them.
constexpr double worst_error = 0.08;

TEST_CASE("exchanges: batches time most all-to-alls within 2%, and the default times all") {
  constexpr int trials = 20;
  IrregularJobs jobs(1);
  double sum = 0;
  int close = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const int nodes = 32 + jobs.below(9);
    const std::string job = jobs.job(nodes, trial % 5 == 0 ? 2 : 1, 18);
    const std::string call = jobs.any_of({"collective: alltoall", "collective: alltoall",
                                          "{collective: alltoallv, traffic: {skew: 2}}",
                                          "{collective: alltoallv, traffic: {skew: 3, transpose: true}}"});
    INFO(job, "\n", call);
    const Case scenario{job, call};
    const double exact = scenario.us(true);
    CHECK(scenario.us() == about(exact, 0.02));
    const double error = std::abs(by_batches(scenario).time.us() / exact - 1);
    CHECK(error < worst_error);
    sum += error;
    close += error < 0.02 ? 1 : 0;
  }
  CHECK(sum / trials < 0.015);
  CHECK(close >= trials * 2 / 3);
}

TEST_CASE("exchanges: one rank that stands for all still sends and receives at once") {
  for (const std::string size : {"sizes: 44KiB", "sizes: 2816KiB", "sizes: 5632KiB"}) {
    INFO(size);
    CHECK(error_of("{topology: {preset: hgx-h100, nodes: 44}, job: {gpus_per_node: 1, iterations: 1}, "
                   "collective: alltoall}",
                   size) < 0.02);
  }
}

TEST_CASE("exchanges: calls that queue up behind a late rank do not set the pace of the loop") {
  // The root takes longer to launch a call than its GPU to run it, so it catches up and then slows down.
  for (const std::string collective : {"scatter", "gather"}) {
    const std::string job =
        "{topology: {preset: hgx-h100, nodes: 32}, sizes: 256KiB, collective: " + collective + "}";
    const double on_time = Case{job}.us();
    for (const std::string late : {"500us", "2500us", "10ms"}) {
      INFO(collective, ", ", late);
      const Case scenario{job, "faults: {rank: 8, late: " + late + "}"};
      const double exact = scenario.us(true);
      CHECK(scenario.us() == about(exact, 0.02));
      CHECK(by_batches(scenario).time.us() == about(exact, 0.02));
      CHECK(scenario.us() > 0.995 * on_time);
    }
  }
}

TEST_CASE("exchanges: graphs and old releases launch as in the simulation") {
  const std::string job =
      "{topology: {preset: hgx-h100, nodes: 32}, job: {gpus_per_node: 1}, collective: alltoall, sizes: "
      "32KiB}";
  CHECK(error_of(job, "{job: {graph: true}, costs: {host: {graph_node: 100us}}}") < 0.02);
  CHECK(error_of(job, "{nccl: {version: 2.12}, costs: {host: {work_fetch: 100us}}}") < 0.02);
}

TEST_CASE("exchanges: the other ranks of a node get ahead of a late one") {
  CHECK(error_of("{topology: {preset: hgx-h100, nodes: 32}, job: {gpus_per_node: 4, iterations: 1}, "
                 "collective: alltoall, sizes: 128KiB}",
                 "faults: {rank: 77, late: 200us}") < 0.02);
}

TEST_CASE("loops: calls that are long and short by turns have not settled after three") {
  const Case job{
      "{topology: {preset: hgx-h100, nodes: 64}, job: {gpus_per_node: 2}, collective: reduce, "
      "sizes: 1MiB}"};
  CHECK(job.us() == about(job.us(true), 0.02));
}

TEST_CASE("exchanges: communicators that share their NICs are timed together") {
  const std::string job =
      "{topology: {preset: hgx-h100, nodes: 32, network: {kind: roce, nics_per_node: 1}, fabric: "
      "{nodes_per_leaf: 8}}, "
      "job: {gpus_per_node: 2, iterations: 3}, collective: alltoall, sizes: 8MiB}";
  CHECK(error_of(job, "nccl: {env: {NCCL_TESTS_SPLIT: MOD 2}}") < 0.12);
  const Case by_default{job, "nccl: {env: {NCCL_TESTS_SPLIT: MOD 2}}"};
  CHECK(by_default.us() == about(by_default.us(/*exact=*/true), 0.02));
  CHECK(error_of(job, "{nccl: {env: {NCCL_TESTS_SPLIT: DIV 16}}, faults: {rank: 3, late: 1ms}}") < 0.02);
}

TEST_CASE("exchanges: with few peers, batches come close and the default is left to the event engine") {
  IrregularJobs jobs(2);
  for (int trial = 0; trial < 16; ++trial) {
    const int nodes = 32 + jobs.below(97);
    std::vector<std::string> pairs;
    for (int pair = 0; pair < 3 * nodes; ++pair) {
      const int to = jobs.below(2 * nodes);
      pairs.push_back(fmt::format("[{}, {}, {}]", pair % (2 * nodes), to, 1 + jobs.below(4)));
    }
    const std::string job = jobs.job(nodes, 2, trial % 4 < 2 ? 18 : 12);
    const std::string call = std::array{fmt::format("{{collective: gather, root: {}}}", jobs.below(nodes)),
                                        fmt::format("{{collective: scatter, root: {}}}", trial),
                                        std::string("collective: sendrecv"),
                                        fmt::format("{{collective: alltoallv, traffic: {{pairs: [{}]}}}}",
                                                    fmt::join(pairs, ", "))}[trial % 4];
    INFO(job, "\n", call);
    const Case scenario{job, call};
    const double exact = scenario.us(true);
    CHECK(scenario.us() == about(exact, 0.02));
    CHECK(by_batches(scenario).time.us() == about(exact, 0.08));
  }
}

TEST_CASE("exchanges: PAT's short phases are batches") {
  IrregularJobs jobs(3);
  for (int trial = 0; trial < 8; ++trial) {
    const std::string job = jobs.job(32 + jobs.below(97), 1, 12);
    INFO(job);
    CHECK(error_of(job, fmt::format("{{collective: {}, nccl: {{env: {{NCCL_ALGO: PAT}}}}}}",
                                    trial % 2 == 0 ? "all_gather" : "reduce_scatter")) < 0.04);
  }
}

/// 32 batches on each channel, as on 4,096 GPUs, but with an eighth of the flows on a link and so more luck.
const std::string many_batches =
    "{topology: {preset: hgx-h100, nodes: 256, network: {kind: roce}, fabric: {nodes_per_leaf: 8}}, "
    "job: {gpus_per_node: 2}, nccl: {env: {NCCL_MAX_NCHANNELS: 2}}, collective: alltoall, sizes: 256MiB}";

TEST_CASE("exchanges: teams, a window and fewer peers each stand for the whole") {
  const Case job{many_batches};
  const MachineWindow window{0, 64};
  const double in_teams = us_of_sample(job, {{true, window}});
  CHECK(in_teams == about(us_of_sample(job, {{false, window}}), 0.04));
  CHECK(in_teams == about(us_of_sample(job, {{true}}), 0.07));
  CHECK(in_teams == about(us_of_sample(job, {{true, window}, 1, ExchangeSample::Peers{32, 128, 256}}), 0.08));
}

TEST_CASE("exchanges: a fault never helps, and one more node makes no cliff") {
  const std::string job = "{topology: {preset: hgx-h100, nodes: 100}, collective: alltoall, sizes: 100MiB}";
  const double healthy = Case{job}.us();
  for (const char* fault : {"{node: 77, cable: net3, speed: 99%}", "{rank: 5, late: 1us}"})
    CHECK(Case{job, fmt::format("faults: {}", fault)}.us() >= healthy);
  // 99 of 100 messages cross the slow cable, at a quarter of 50 GB/s.
  const Timing slowed = Case{job, "faults: {node: 77, cable: net3, speed: 25%}"}.timing();
  const double on_the_cable = 0.99 * (100_MiB).real() / 12.5e3;
  CHECK(slowed.time.us() > on_the_cable);
  CHECK(slowed.time.us() < 1.15 * on_the_cable);
  CHECK(slowed.busiest[Limit::nic]->name.starts_with("node77/net3"));

  std::set<bool> mechanisms;
  for (int nodes = 42; nodes < 46; ++nodes) {
    const Case growing{job, fmt::format("{{topology: {{nodes: {}}}, job: {{gpus_per_node: 1}}, sizes: {}}}",
                                        nodes, nodes << 18)};
    const Timing timing =
        growing.experiment.predict_call(growing.scenario.calls[0], {.effort = 10'000}).timing.value();
    mechanisms.insert(timing.reduction.find("whole messages") != std::string::npos);
    CHECK(timing.time.us() == about(growing.us(), 0.03));
  }
  CHECK(mechanisms.size() == 2);
}

const std::string hashed_job =
    "{topology: {preset: hgx-h100, nodes: 16, network: {kind: roce}, fabric: {nodes_per_leaf: 4, "
    "oversubscription: 2}}, "
    "job: {gpus_per_node: 2, iterations: 1}, collective: alltoall, sizes: 8MiB, costs: {fabric: "
    "{pause_efficiency: 1}}}";

TEST_CASE("exchanges: a seed draws the paths that it does under --exact") {
  const Case job{hashed_job};
  const Call& call = job.scenario.calls[0];
  const Choice choice = job.system.plan().choose(call);
  const std::vector<FabricFlow> flows = list_fabric_flows({job.system, {job.system.layout(), call, choice}});
  const double efficiency = job.system.costs().network(job.system.plan().network_kind()).efficiency;
  for (int seed = 0; seed < 3; ++seed) {
    const Timing exact = predict(job.system.with_seed(seed), call, choice, {.exact = true});
    const double seconds = std::ranges::max(load_links(*job.system.cluster().fabric, flows, seed));
    CHECK(seconds / efficiency * 1e6 == about(exact.busiest[Limit::fabric]->busy.us(), 1e-4));
  }
}

TEST_CASE("exchanges: a record has every link's bytes, a lone call its time, and a run can be cancelled") {
  const Case job{hashed_job};
  const RecordLimits limits;
  const Call& call = job.scenario.calls[0];
  const auto bytes_by_link = [](const Timing& timing) {
    std::map<std::string, std::int64_t> links;
    for (const LinkLoad& link : timing.record->links) {
      if (link.bytes > Bytes()) links[link.name] = link.bytes.count();
    }
    return links;
  };
  const Timing exact =
      job.experiment.predict_call(call, {.exact = true, .record = &limits, .lone_call = true}).timing.value();
  const Timing quick = by_batches(job, {.record = &limits, .lone_call = true});
  CHECK(bytes_by_link(quick) == bytes_by_link(exact));
  CHECK(quick.time.us() == about(exact.time.us(), 0.02));
  CHECK_FALSE(quick.record->timeline.slices.empty());
  CHECK_FALSE(quick.record->timeline.notes.empty());

  Progress progress;
  progress.cancel();
  CHECK_THROWS_AS(by_batches(job, {.progress = &progress}), Cancelled);
}

}  // namespace
}  // namespace collsim

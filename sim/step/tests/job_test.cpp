#include <fmt/core.h>

#include <cmath>
#include <random>

#include "sim/reduce/forecast.hpp"
#include "sim/step/tests/step_case.hpp"

namespace collsim {
namespace {

const std::string two_pairs = R"(
workload:
  groups: {even: {ranks: [0, 2]}, odd: {ranks: [1, 3]}, both: {stride: 2}}
)";

TEST_CASE("split groups share a NIC, and the time is the mean over all ranks") {
  const std::string size = "sizes: [500MB]";
  const Case split{frictionless, one_nic, size, "nccl: {env: {NCCL_TESTS_SPLIT: MOD 2}}"};
  CHECK(split.system.layout().ranks() == 2);
  CHECK(split.us() == about(20'000));
  CHECK(split.us(true) == about(20'000));
  // With a NIC for each, and one of them at half speed, the groups take 10 and 20 ms.
  const std::string rails =
      "{topology: {network: {nics_per_node: 8}}, nccl: {env: {NCCL_TESTS_SPLIT_MASK: 1}}}";
  CHECK(Case{frictionless, one_nic, size, rails}.us() == about(10'000));
  CHECK(Case{frictionless, one_nic, size, rails, "faults: [{node: 1, cable: net1, speed: 200Gb/s}]"}.us() ==
        about(15'000));
}

TEST_CASE("a late rank holds up only its own group") {
  // Half of the ranks end 4 ms later.
  CHECK(Case{frictionless, one_nic, "{sizes: [500MB], topology: {network: {nics_per_node: 8}}}",
             "{nccl: {env: {NCCL_TESTS_SPLIT: MOD 2}}, faults: [{rank: 3, late: 4ms}]}"}
            .us() == about(12'000));
}

TEST_CASE("communication hides behind compute until the compute runs out") {
  // The four all-reduces run from 4 to 44 ms, and the backward pass ends at 16.
  const TrainingStepTimes step = step_of({frictionless, one_nic, two_pairs, R"(
workload:
  operations:
    layers:
      repeat: 4
      operations:
        backward: {compute: 4ms}
        bucket: {collective: all_reduce, size: 500MB, group: even, stream: side, after: backward}
    update: {compute: 1ms, after: layers}
)"});
  CHECK(step.time.us() == about(45'000));
  CHECK(step.mean.compute == 17'000_us);
  CHECK(step.mean.communication.us() == about(40'000));
  CHECK(step.mean.exposed.us() == about(28'000));
  CHECK(step.operations[1].exposed == step.mean.exposed);
  CHECK(step.without_sharing == step.time);
}

/// The first has half left at 5 ms and ends at 15, when the second has half left.
const std::string staggered = R"(
workload:
  operations:
    first: {collective: all_reduce, size: 500MB, group: even, stream: side}
    pause: {compute: 5ms}
    second: {collective: all_reduce, size: 500MB, group: odd}
)";

TEST_CASE("collectives that overlap on a link slow each other for as long as they do") {
  for (const bool exact : {false, true}) {
    const TrainingStepTimes step = step_of({frictionless, one_nic, two_pairs, staggered}, exact);
    CHECK(step.tasks[0].end.us() == about(15'000, 0.02));
    CHECK(step.time.us() == about(20'000));
    CHECK(step.without_sharing.us() == about(15'000));
    CHECK(step.runs[2].alone->timing->time.us() == about(10'000));
  }
  CHECK(step_of({frictionless, one_nic, two_pairs, staggered, "topology: {network: {nics_per_node: 8}}"})
            .time.us() == about(15'000));
}

TEST_CASE("a small call beside a large one gets half of the link, whatever the large one's buffer size") {
  // 100 kB take 2 us at 50 GB/s. A slice of the large call takes 2.6 to 84 us.
  const std::string beside = R"(
nccl: {env: {NCCL_MAX_NCHANNELS: 1}}
workload:
  operations:
    large: {collective: broadcast, size: 100MB, group: even, stream: side}
    pause: {compute: 1ms}
    small: {collective: broadcast, size: 100kB, group: odd}
)";
  for (const std::string buffer : {"1048576", "4194304", "33554432"}) {
    const TrainingStepTimes step = step_of(
        {frictionless, one_nic, two_pairs, beside, "nccl: {env: {NCCL_BUFFSIZE: " + buffer + "}}"}, true);
    CHECK(step.runs[2].alone->timing->last_rank.us() == about(2));
    CHECK(step.runs[2].mean.us() == about(4));
  }
}

TEST_CASE("a group's communicators run at once, and its calls one at a time") {
  const TrainingStepTimes step = step_of({frictionless, one_nic, two_pairs, R"(
workload:
  operations:
    first: {collective: all_reduce, size: 500MB, group: both, stream: a}
    second: {collective: all_reduce, size: 500MB, group: both, stream: b}
)"});
  CHECK(step.tasks[0].end.us() == about(20'000));
  CHECK(step.tasks[1].start == step.tasks[0].end);
}

TEST_CASE("two jobs on different nodes meet in an oversubscribed fabric") {
  // Each leaf has two nodes and an uplink as fast as one, which both jobs cross.
  const std::string jobs = R"(
topology: {nodes: 4, fabric: {nodes_per_leaf: 2, oversubscription: 2, routing: adaptive}}
job: {gpus_per_node: 1}
workload:
  groups: {even: {ranks: [0, 2]}, odd: {ranks: [1, 3]}}
  operations:
    one: {collective: all_reduce, size: 500MB, group: even, stream: a}
    other: {collective: all_reduce, size: 500MB, group: odd, stream: b}
)";
  const TrainingStepTimes step = step_of({frictionless, one_nic, jobs});
  CHECK(step.without_sharing.us() == about(10'000));
  CHECK(step.time.us() == about(20'000));
}

TEST_CASE("SHARP's sum shares a link up with another job's messages") {
  // Each job sends 500 MB each way over the one link of 50 GB/s.
  const std::string jobs = R"(
topology: {nodes: 4, network: {sharp: true}, fabric: {nodes_per_leaf: 2, oversubscription: 2}}
job: {gpus_per_node: 1}
nccl: {env: {NCCL_COLLNET_ENABLE: 1, NCCL_ALGO: CollnetChain}}
costs: {sharp: {latency: 0us, efficiency: 1}}
workload:
  groups: {even: {ranks: [0, 2]}, odd: {ranks: [1, 3]}}
  operations:
    one: {collective: all_reduce, size: 500MB, group: even, stream: a}
    other: {collective: sendrecv, size: 500MB, group: odd, stream: b}
)";
  const TrainingStepTimes step = step_of({frictionless, one_nic, jobs});
  CHECK(step.without_sharing.us() == about(10'000));
  CHECK(step.time.us() == about(20'000));
}

std::string random_workload(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<const char*> words) {
    return words.begin()[random() % words.size()];
  };
  std::string text = fmt::format(
      "topology: {{preset: {}, nodes: {}, network: {{nics_per_node: {}}}}}\njob: {{gpus_per_node: 4}}\n"
      "workload:\n  groups: {{tensor: {}, data: {{stride: tensor}}, expert: 8}}\n"
      "  operations:\n    layers:\n      repeat: 3\n      operations:\n",
      pick({"hgx-h100", "hgx-a100"}), pick({"2", "4", "6"}), pick({"2", "8"}), pick({"2", "4"}));
  for (int i = 0; i < 4; ++i) {
    text += fmt::format("        c{}: {{compute: {}us}}\n", i, random() % 400);
    text += fmt::format("        n{}: {{collective: {}, size: {}, group: {}, stream: {}, after: c{}}}\n", i,
                        pick({"all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast"}),
                        pick({"64K", "3M", "16M"}), pick({"tensor", "data", "expert", "all"}),
                        pick({"main", "a", "b"}), i);
  }
  return text;
}

TEST_CASE("the shortcuts keep a step within 2% of --exact") {
  std::mt19937 random(11);
  Stats quick_stats;
  Stats exact_stats;
  for (int trial = 0; trial < 10; ++trial) {
    const std::string scenario = random_workload(random);
    const TrainingStepTimes quick = step_of({scenario});
    const TrainingStepTimes exact = step_of({scenario}, true);
    CHECK_MESSAGE(quick.time.us() == about(exact.time.us(), 0.02), scenario);
    quick_stats += quick.stats;
    exact_stats += exact.stats;
  }
  CHECK(quick_stats.events < exact_stats.events);
}

/// With overlaps timed by fair shares.
TrainingStepTimes step_by_shares(std::initializer_list<std::string> layers) {
  Case test(layers);
  TrainingStepTimes step = run_step(test.system, {{.effort = 0}}, test.warnings);
  REQUIRE(test.warnings.messages().back().find("fair shares") != std::string::npos);
  return step;
}

TEST_CASE("fair shares change whenever a call starts or ends, and only on links in common") {
  const TrainingStepTimes step = step_by_shares({frictionless, one_nic, two_pairs, staggered});
  CHECK(step.tasks[0].end.us() == about(15'000));
  CHECK(step.time.us() == about(20'000));
  const std::string apart =
      "{topology: {nodes: 4}, job: {gpus_per_node: 1}, workload: {groups: {even: {ranks: [0, 2]}, odd: "
      "{ranks: [1, 3]}}}}";
  CHECK(step_by_shares({frictionless, one_nic, staggered, apart}).time.us() == about(15'000));
  const std::string one_uplink =
      "topology: {fabric: {nodes_per_leaf: 2, oversubscription: 2, routing: adaptive}}";
  CHECK(step_by_shares({frictionless, one_nic, staggered, apart, one_uplink}).time.us() == about(20'000));
}

TEST_CASE("fair shares slow a step about as much as the event engine does") {
  std::mt19937 random(5);
  const auto pick = [&](std::initializer_list<const char*> words) {
    return words.begin()[random() % words.size()];
  };
  constexpr int trials = 16;
  double total_error = 0;
  double most_slowed = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const std::string fabric = pick(
        {"routing: ecmp", "oversubscription: 2, routing: adaptive", "wiring: top_of_rack, routing: ecmp"});
    const std::string fault = pick({"", "{node: 3, cable: net0, speed: 50%}"});
    const std::string weights = pick({"all_gather", "all_reduce"});
    const std::string size = pick({"2M", "8M", "32M"});
    const std::string scenario = fmt::format(R"(
topology: {{preset: hgx-h100, nodes: 8, fabric: {{nodes_per_leaf: 2, {}}}}}
faults: [{}]
job: {{gpus_per_node: 2}}
workload:
  groups: {{tensor: 2, data: {{stride: tensor}}, expert: 8}}
  operations:
    layers:
      repeat: 2
      operations:
        weights: {{collective: {}, size: 32M, group: data, stream: side}}
        attention: {{compute: {}us}}
        activations: {{collective: all_reduce, size: 8M, group: tensor}}
        tokens: {{collective: alltoall, size: {}, group: expert}}
)",
                                             fabric, fault, weights, random() % 200, size);
    // Each against its own calls' times alone, whose errors are not those of the shares.
    const auto slowed = [](const TrainingStepTimes& step) { return ratio(step.time, step.without_sharing); };
    const double exact = slowed(step_of({scenario}, true));
    const double error = std::abs(slowed(step_by_shares({scenario})) / exact - 1);
    CHECK_MESSAGE(error < 0.1, scenario);
    total_error += error;
    most_slowed = std::max(most_slowed, exact);
  }
  CHECK(total_error / trials < 0.04);
  CHECK(most_slowed > 1.3);
}

TEST_CASE("overlaps on a large irregular cluster take few events, are forecast, and can be cancelled") {
  const std::string scenario = R"(
topology: {preset: hgx-h100, nodes: 128}
faults: {node: 77, cable: net3, speed: 50%}
workload:
  groups: {data: {stride: 8}, expert: 16}
  operations:
    layers:
      repeat: 50
      operations:
        weights: {collective: all_gather, size: 256M, group: data, stream: side}
        tokens: {collective: alltoall, size: 16M, group: expert}
)";
  Case test{scenario};
  const TrainingStepTimes step = run_step(test.system, {}, test.warnings);
  CHECK(step.time > step.without_sharing);
  CHECK(step.stats.events < 10'000'000);

  const Case in_turn{scenario, "workload: {operations: {layers: {operations: {tokens: {stream: side}}}}}"};
  CHECK(forecast_scenario(test.system, false).total > forecast_scenario(in_turn.system, false).total);

  Progress progress;
  progress.cancel();
  CHECK_THROWS_AS(run_step(test.system, {{.progress = &progress}}, test.warnings), Cancelled);
}

TEST_CASE("the shortcuts keep split groups within 2% of --exact") {
  for (const char* split : {"MOD 2", "MOD 3", "MOD 8", "DIV 2", "DIV 6", "AND 5"}) {
    const Case test{
        "{topology: {preset: hgx-a100, nodes: 6, network: {nics_per_node: 2}}, sizes: [48M]}",
        fmt::format("{{job: {{gpus_per_node: 4}}, nccl: {{env: {{NCCL_TESTS_SPLIT: {}}}}}}}", split)};
    CHECK_MESSAGE(test.us() == about(test.us(true), 0.02), std::string(split));
  }
}

TEST_CASE("groups within a period of the fabric stand for the others") {
  const std::string scenario = R"(
topology: {preset: hgx-a100, nodes: 12, fabric: {nodes_per_leaf: 2, oversubscription: 2, routing: adaptive}}
job: {gpus_per_node: 2}
workload:
  groups: {expert: 6, data: {stride: 2}}
  operations:
    weights: {collective: all_gather, size: 48M, group: data, stream: side}
    tokens: {collective: alltoallv, size: 12M, group: expert, traffic: {skew: 1}, repeat: 2}
)";
  const TrainingStepTimes quick = step_of({scenario});
  const TrainingStepTimes exact = step_of({scenario}, true);
  CHECK(quick.time > quick.without_sharing);
  CHECK(quick.time.us() == about(exact.time.us(), 0.02));
  CHECK(quick.stats.transfers * 3 < exact.stats.transfers * 2);
}

TEST_CASE("an overlap that repeats is simulated once, and on one node") {
  const auto events = [](int nodes, int layers) {
    return step_of({fmt::format(R"(
topology: {{preset: hgx-h100, nodes: {}}}
workload:
  groups: {{one: 16, other: 16}}
  operations:
    layers:
      repeat: {}
      operations:
        first: {{collective: alltoall, size: 4M, group: one, stream: side, after: pause-1}}
        second: {{collective: alltoall, size: 4M, group: other}}
        pause: {{compute: 1ms}}
)",
                                nodes, layers)})
        .stats.events;
  };
  CHECK(events(64, 20) == events(4, 1));
}

}  // namespace
}  // namespace collsim

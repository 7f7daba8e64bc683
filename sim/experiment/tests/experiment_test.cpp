#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

Experiment experiment_of(const std::string& yaml) { return Case{yaml}.experiment; }

Time first_time(const Experiment& experiment) {
  return experiment.predict_call(experiment.scenario().calls.front(), {}).time();
}

TEST_CASE("an edit prints as the --set that makes it") {
  const std::vector<std::pair<Edit, std::string>> cases{
      {{"topology.nodes", 4}, "topology.nodes=4"},
      {{"topology.p2p", true}, "topology.p2p=true"},
      {{"sizes", 64_MiB}, "sizes=64MiB"},
      {{"topology.nvlink.rate", 50_GBps}, "topology.nvlink.rate=50GB/s"},
      {{"topology.network.speed", Literal::in_bits(50_GBps)}, "topology.network.speed=400Gb/s"},
      {{"job.gpus", Literal::list(std::vector{0, 2})}, "job.gpus=[0,2]"},
      {{"job.placement", Literal::list(std::vector{1, 100})}, "job.placement=[1, 100]"},
      {{"faults", map_of({{"node", 1}, {"gdr", false}})}, "faults={node: 1, gdr: false}"},
      {set_variable("NCCL_ALGO", ""), "nccl.env.NCCL_ALGO="},
      {set_variable("NAME", "[text]"), "nccl.env.NAME=\"[text]\""}};
  for (const auto& one : cases) {
    const Edit& edit = one.first;
    CHECK(set_argument(edit) == one.second);
    CHECK(parse_flag_value(one.second.substr(edit.key.size() + 1), "--set", edit.key) == edit.value);
  }
}

TEST_CASE("values are equal by what is written, wherever that was") {
  CHECK(parse_yaml("{a: [1, 2]}", "one") == parse_yaml("\na:\n  - 1\n  - 2", "other"));
  for (const char* other : {"{b: [1, 2]}", "{a: [1, 3]}", "{a: [1]}", "{a: 1}"})
    CHECK(parse_yaml("{a: [1, 2]}", "one") != parse_yaml(other, "one"));
}

TEST_CASE("a derived experiment predicts as one that is written so, and outlives its source") {
  const std::string pair = "{topology: {preset: hgx-a100, nodes: 2}, sizes: 1MiB";
  const Time on_ring = first_time(experiment_of(pair + ", nccl: {env: {NCCL_ALGO: Ring}}}"));
  const Time healthy = first_time(experiment_of(pair + "}"));
  REQUIRE(on_ring != healthy);

  const Experiment by_edits = experiment_of("{topology: hgx-a100, sizes: 1MiB}")
                                  .with({{"topology.nodes", 2}, set_variable("NCCL_ALGO", "Ring")});
  const Experiment by_variables(experiment_of(pair + "}").scenario(), {{"NCCL_ALGO", "Ring"}});
  const Experiment faulty = experiment_of(pair + ", faults: {node: 1, gdr: false}}");
  CHECK(first_time(by_edits) == on_ring);
  CHECK(first_time(by_variables) == on_ring);
  CHECK(first_time(faulty) != healthy);
  CHECK(first_time(faulty.with_faults([](const Fault&) { return false; })) == healthy);
}

TEST_CASE("a change that a job cannot take has a type of its own") {
  const Experiment node = experiment_of("{topology: hgx-a100, sizes: 1MiB}");
  CHECK_THROWS_AS(node.with({{"job.gpus_per_node", 9}}), CannotRun);
  CHECK_THROWS_AS(first_time(node.with({set_variable("NCCL_ALGO", "NVLS")})), CannotRun);
}

TEST_CASE("a warning is found by its place") {
  const Experiment node(experiment_of("topology: hgx-a100").scenario(),
                        {{"NCCL_MIN_NCHANNELS", "4"}, {"NCCL_MAX_NCHANNELS", "8K"}});
  CHECK(node.warnings().about(node.scenario().nccl.where("NCCL_MAX_NCHANNELS")) != nullptr);
  CHECK(node.warnings().about(node.scenario().nccl.where("NCCL_MIN_NCHANNELS")) == nullptr);
}

}  // namespace
}  // namespace collsim

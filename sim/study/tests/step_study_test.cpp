#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

using nlohmann::json;

/// Its tensor groups stay on NVLink, and its data groups cross TCP.
const std::string two_kinds_of_group = R"(
topology: {preset: hgx-a100, nodes: 2, network: {kind: tcp, speed: 100Gb/s}}
job: {gpus_per_node: 2}
workload:
  groups: {tensor: 2, data: {stride: tensor}}
  operations:
    forward: {compute: 10ms}
    activations: {collective: all_reduce, size: 1GiB, group: tensor}
    gradients: {collective: all_reduce, size: 128MiB, group: data}
)";

const std::string all_hidden = R"(
topology: {preset: hgx-a100, nodes: 2, network: {kind: tcp, speed: 100Gb/s}}
job: {gpus_per_node: 1}
workload:
  operations:
    gradients: {collective: all_reduce, size: 16MiB, stream: buckets}
    backward: {compute: 1s}
)";

double step_us(const std::string& scenario, const std::vector<std::string>& settings) {
  std::string flags;
  for (const std::string& setting : settings) flags += " --set " + setting;
  return sim_json("run " + scenario + flags)["workload"]["time_us"];
}

TEST_CASE("tune speeds up a step's calls over TCP, and spares those over NVLink") {
  const Scratch scratch;
  const std::string scenario = scratch.write("step.yaml", two_kinds_of_group);
  const json tuned = sim_json("tune " + scenario);
  std::vector<std::string> settings;
  for (const auto& entry : tuned["best"]["env"].items())
    settings.push_back("nccl.env." + entry.key() + "=" + entry.value().get<std::string>());
  const json& before = tuned["baseline"]["workload"];
  const json& after = tuned["best"]["workload"];
  CHECK(before["time_us"] == step_us(scenario, {}));
  CHECK(after["time_us"] == step_us(scenario, settings));
  CHECK(tuned["mean_gain"] ==
        doctest::Approx(before["time_us"].get<double>() / after["time_us"].get<double>()));
  CHECK(tuned["mean_gain"] > 1.5);
  CHECK(after["operations"][1]["alone_us"] < 1.1 * before["operations"][1]["alone_us"].get<double>());
  CHECK(sim_json("tune --max-cores 8 " + scenario)["best"]["busy_threads_per_node"] <= 8);
}

TEST_CASE("neither tune nor explain proposes to speed up calls that compute hides") {
  const Scratch scratch;
  const std::string scenario = scratch.write("step.yaml", all_hidden);
  CHECK(sim_json("tune " + scenario)["defaults_are_best"] == true);
  const json explained = sim_json("explain " + scenario);
  CHECK(explained["time_without_communication_us"] == 1e6);
  CHECK(explained["critical_path"].size() == 1);
  CHECK(explained["critical_path"][0]["name"] == "backward");
  CHECK(explained["changes"][0]["gain"] < 1.02);
}

TEST_CASE("explain divides a step, and its changes come true in sim run") {
  const Scratch scratch;
  const std::string scenario = scratch.write("step.yaml", two_kinds_of_group);
  const json explained = sim_json("explain " + scenario);
  const double time = explained["workload"]["time_us"];
  for (const char* list : {"time", "critical_path"}) {
    double sum = 0;
    for (const json& part : explained[list]) sum += part["time_us"].get<double>();
    CHECK(sum == doctest::Approx(time));
  }
  CHECK(explained["critical_path"][0]["name"] == "gradients");
  CHECK(explained["time_without_communication_us"] == 10'000);
  const json& best = explained["changes"][0];
  CHECK(best["gain"] > 1.5);
  CHECK(best["time_us"] == step_us(scenario, best["set"]));
  CHECK(mentions(sim("explain --format csv " + scenario).out, "\ncritical_path,gradients,"));
}

TEST_CASE("with calls that take no time, a pipeline takes its compute and its bubble") {
  // Four stages, eight micro-batches of 30 ms, and the update.
  CHECK(sim_json("explain scenarios/pipeline-1f1b.yaml")["time_without_communication_us"] ==
        (8 + 3) * 30'000 + 5000);
}

TEST_CASE("one late rank of a written step keeps the others waiting") {
  const json step = sim_json(
      "run scenarios/gradient-buckets.yaml --nodes 2 --set faults=[{rank:\t3,late:\t500ms}]")["workload"];
  CHECK(step["idle_us"] == doctest::Approx(500'000.0 / 16));
  CHECK(step["waiting_us"] > 300'000);
}

TEST_CASE("explain finds the fault that slows a step") {
  const json explained =
      sim_json("explain scenarios/gradient-buckets.yaml --nodes 2 --set faults=[{node:\t1,gdr:\tfalse}]");
  CHECK(explained["changes"][0]["kind"] == "repair");
}

TEST_CASE("tune refuses the flags that mean nothing for a step") {
  expect_refusal("tune scenarios/gradient-buckets.yaml --other-calls any", "does not apply to a workload");
  const Scratch scratch;
  expect_refusal("tune scenarios/gradient-buckets.yaml --tuner-table " + scratch.write("table", ""),
                 "one communicator");
}

}  // namespace
}  // namespace collsim

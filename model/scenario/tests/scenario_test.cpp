#include "model/scenario/scenario.hpp"

#include <doctest/doctest.h>

#include "model/base/tests/expect_error.hpp"
#include "model/base/yaml.hpp"

namespace collsim {
namespace {

Scenario read(const std::string& rest, Warnings& warnings) {
  return read_scenario(parse_yaml("topology: hgx-h100\n" + rest, "s.yaml"), warnings);
}

Scenario read(const std::string& rest) {
  Warnings ignored;
  return read(rest, ignored);
}

std::vector<std::int64_t> sizes_of(const Scenario& scenario) {
  std::vector<std::int64_t> sizes;
  for (const Call& call : scenario.calls) sizes.push_back(call.size.count());
  return sizes;
}

TEST_CASE("a scenario needs only a topology") {
  const Scenario scenario = read("");
  CHECK(scenario.ranks() == 8);
  CHECK(scenario.calls.size() == 31);  // 2^3 to 2^33
  CHECK(scenario.calls.back().collective == Collective::all_reduce);
}

TEST_CASE("a range is rounded as nccl-tests rounds it, and a list is not") {
  // Three ranks: blocks are multiples of 16 B, so sizes are multiples of 48 B, and 32 B gives nothing.
  const std::string three = "job: {gpus_per_node: 3}\ncollective: AllGather\n";
  Warnings warnings;
  CHECK(sizes_of(read(three + "sizes: {min: 32, max: 256}", warnings)) ==
        std::vector<std::int64_t>{48, 96, 240});
  CHECK(mentions(warnings.messages().at(0), "left out"));
  CHECK(sizes_of(read(three + "sizes: [256, 7]")) == std::vector<std::int64_t>{256, 7});
  CHECK(sizes_of(read("sizes: {min: 10, max: 30, step: 10}")) == std::vector<std::int64_t>{8, 20, 28});
}

TEST_CASE("bad scenarios are refused with the place and the cure") {
  expect_input_error([] { read("colective: reduce"); }, {"s.yaml:2", "Did you mean 'collective'?"});
  expect_input_error([] { read("collective: al_reduce"); }, {"Did you mean 'all_reduce'?"});
  expect_input_error([] { read("job: {gpus_per_node: 9}"); }, {"job.gpus_per_node", "from 1 to 8"});
  expect_input_error([] { read("job: {gpus_per_thread: 3}"); }, {"divides"});
  expect_input_error([] { read("root: 8"); }, {"from 0 to 7"});
  expect_input_error([] { read("sizes: {min: 1M, max: 1K}"); }, {"sizes.max", "1MiB"});
  expect_input_error([] { read("format: 2"); }, {"newer"});
  expect_input_error([] { read("costs: {gpu: {hoper: {}}}"); }, {"Did you mean 'hopper'?"});
  expect_input_error([] { read("costs: {pcie: {efficiency: 1.2}}"); }, {"costs.pcie.efficiency", "to 1"});
}

TEST_CASE("a setting without effect is reported") {
  Warnings warnings;
  read("root: 3", warnings);
  CHECK(mentions(warnings.messages().at(0), "s.yaml:2: root: has no effect"));
}

TEST_CASE("a scenario's costs replace only what they name") {
  const Scenario scenario = read("costs: {gpu: {hopper: {ll: {hop: 9us}}}}");
  CHECK(scenario.costs.gpu(90).of(Protocol::ll).hop == 9_us);
  CHECK(scenario.costs.gpu(90).kernel_gap == CostProfile::builtin().gpu(90).kernel_gap);
  CHECK(scenario.costs.gpu(80).of(Protocol::ll).hop < 9_us);
}

TEST_CASE("the built-in profile gives every rate") {
  CostProfile profile = CostProfile::builtin();
  for (const CostEntry& entry : profile.entries()) {
    if (Rate* const* rate = std::get_if<Rate*>(&entry.value)) CHECK_MESSAGE(**rate > Rate(), entry.key);
  }
}

TEST_CASE("setting a key keeps the rest of the topology") {
  const auto after = [](const char* yaml, const char* key, const char* value) {
    Value document = parse_yaml(yaml, "s.yaml");
    set_scenario_key(document, key, parse_flag_value(value, "--set", key));
    return to_flow_yaml(document.at("topology"));
  };
  CHECK(after("topology: hgx-h100", "topology.nodes", "4") == "{preset: hgx-h100, nodes: 4}");
  CHECK(after("topology: my.xml", "topology.nodes", "4") == "{file: my.xml, nodes: 4}");
  CHECK(after("topology: {file: my.xml, nodes: 2}", "topology", "hgx-b200") ==
        "{nodes: 2, preset: hgx-b200}");
}

}  // namespace
}  // namespace collsim

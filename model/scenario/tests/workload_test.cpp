#include "model/scenario/workload/workload.hpp"

#include <doctest/doctest.h>

#include "model/base/tests/expect_error.hpp"
#include "model/base/yaml.hpp"
#include "model/scenario/scenario.hpp"

namespace collsim {
namespace {

/// Of 8 ranks.
Scenario read_job(const std::string& yaml) {
  Warnings warnings;
  return read_scenario(parse_yaml("topology: hgx-a100\n" + yaml, "s.yaml"), warnings, Scope::whole_job);
}

RankSets split(const std::string& variable, const std::string& job = "{}") {
  return read_job("job: " + job + "\nnccl: {env: {" + variable + "}}").split;
}

/// The labels of what a task waits for.
std::string waits_of(const Workload& workload, const std::string& label) {
  std::string text;
  for (int task = 0; task < std::ssize(workload.tasks); ++task) {
    if (workload.label(task) != label) continue;
    for (const Dependency& before : workload.tasks[task].after) text += workload.label(before.task) + " ";
  }
  return text;
}

TEST_CASE("nccl-tests' variables colour processes") {
  const RankSets alternate{{0, 2, 4, 6}, {1, 3, 5, 7}};
  const RankSets halves{{0, 1, 2, 3}, {4, 5, 6, 7}};
  CHECK(split("NCCL_TESTS_SPLIT: MOD 2") == alternate);
  CHECK(split("NCCL_TESTS_SPLIT: '&0b1'") == alternate);
  CHECK(split("NCCL_TESTS_SPLIT: div 4") == halves);
  CHECK(split("NCCL_TESTS_SPLIT: OR 0x3") == halves);
  CHECK(split("NCCL_TESTS_SPLIT_MASK: c, NCCL_TESTS_SPLIT: MOD 2") == halves);
  CHECK(split("NCCL_TESTS_SPLIT_MASK: 0x0").empty());
  CHECK(split("NCCL_TESTS_SPLIT: MOD 2", "{gpus_per_thread: 4}") == halves);
  expect_input_error([] { split("NCCL_TESTS_SPLIT: MOD 0"); }, {"above zero"});
  expect_input_error([] { split("NCCL_TESTS_SPLIT: 8"); }, {"AND, OR, MOD or DIV"});
  expect_input_error([] { split("NCCL_TESTS_SPLIT_MASK: seven"); }, {"hexadecimal"});
}

TEST_CASE("groups are cut by size and stride") {
  const auto groups = read_groups(
      parse_yaml(
          "{tensor: 2, data: {size: 2, stride: tensor}, pipe: {stride: data}, few: {ranks: 4-7, size: 2}}",
          ""),
      8);
  CHECK(groups[1].members == RankSets{{0, 1}, {2, 3}, {4, 5}, {6, 7}});
  CHECK(groups[2].members == RankSets{{0, 2}, {1, 3}, {4, 6}, {5, 7}});
  CHECK(groups[3].members == RankSets{{0, 4}, {1, 5}, {2, 6}, {3, 7}});
  CHECK(groups[4].members == RankSets{{4, 5}, {6, 7}});
  expect_input_error([] { read_groups(parse_yaml("tensor: 3", ""), 8); },
                     {"8 ranks do not divide into groups of 3"});
  expect_input_error([] { read_groups(parse_yaml("data: {stride: tensor}", ""), 8); },
                     {"a group above this one"});
}

TEST_CASE("a name means the same repetition, an earlier one, or the last") {
  const Workload workload = *read_job(R"(
workload:
  operations:
    batches:
      repeat: 2
      operations:
        layers:
          repeat: 3
          operations:
            fetch: {compute: 1us, stream: a, after: use-2}
            use: {compute: 1us, stream: b, after: fetch}
        sum: {compute: 1us, stream: c, after: use}
    end: {compute: 1us, stream: d, after: layers, repeat: 2}
)")
                                 .workload;
  CHECK(workload.tasks.size() == 16);
  CHECK(waits_of(workload, "use[1,1]") == "use[1,0] fetch[1,1] ");
  CHECK(waits_of(workload, "fetch[1,1]") == "fetch[1,0] ");
  CHECK(waits_of(workload, "fetch[1,2]") == "fetch[1,1] use[1,0] ");
  CHECK(waits_of(workload, "sum[0]") == "use[0,2] ");
  CHECK(waits_of(workload, "end[1]") == "end[0] fetch[1,2] use[1,2] ");
}

TEST_CASE("a bad workload is refused") {
  const auto refuses = [](const std::string& operations, const char* part) {
    expect_input_error([&] { read_job("workload: {operations: {" + operations + "}}"); }, {part});
  };
  refuses("a: {compute: 1us, after: b}, b: {compute: 1us}",
          "a cycle: a waits for b, which waits for a (before it on its stream)");
  refuses("a: {collective: reduce, size: 8, after: b}, b: {collective: reduce, size: 8, stream: s}",
          "(before it on its group)");
  refuses("a: {compute: 1us, after: a}", "a waits for a");
  refuses("forward: {compute: 1us}, b: {compute: 1us, after: forwrd}", "Did you mean 'forward'");
  refuses("a: {compute: 1us}, b: {compute: 1us, after: a-1}", "same block");
  refuses("a: {collective: reduce, size: 8, group: data}", "found 'data'");
  refuses("a: {collective: reduce}", "size");
  refuses("a: {collective: reduce, size: [8, 16]}", "one size");
  refuses("a: {stream: s}", "compute, collective");
  refuses("a: {operations: {a: {compute: 1us}}}", "is taken");
  expect_input_error([] { read_job("sizes: [8]\nworkload: {operations: {a: {compute: 1us}}}"); },
                     {"no meaning beside"});
}

}  // namespace
}  // namespace collsim

#include "validate/logs/nccl_tests.hpp"

#include <fmt/core.h>

#include "model/base/tests/expect_error.hpp"
#include "model/base/yaml.hpp"
#include "validate/logs/measurement_file.hpp"
#include "validate/logs/test_job.hpp"

namespace collsim::logs {
namespace {

// 1,000,000 B in 50 us is 20 GB/s. On 4 ranks, busbw is 1.5 times that for all-reduce and 0.75 with blocks.
const std::string options =
    "# nThread 1 nGpus 2 minBytes 8 warmup iters: 5 iters: 40 agg iters: 1 graph: 0\n";
const std::string heading = "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
const std::string row = "  1000000 250000 float sum -1 50.00 20.00 30.00 0 40.00 25.00 37.50 0\n";

std::string ranks() {
  std::string text;
  for (int rank = 0; rank < 4; ++rank)
    text += fmt::format("#  Rank {} Group 0 Pid 7 on 4a{} device 0 [0x1b] NVIDIA H100\n", rank, rank / 2);
  return text;
}

struct Reading {
  explicit Reading(const std::string& text, const std::string& file = "run.log")
      : runs(read_nccl_tests_text(text, file, warnings)) {}

  std::vector<MeasuredCase> cases(const std::string& scenario = "topology: hgx-h100") {
    return cases_of_run(runs.at(0), parse_yaml(scenario, "scenario.yaml"), warnings);
  }
  bool warned(std::string_view part) const {
    return std::ranges::any_of(warnings.messages(),
                               [&](const std::string& text) { return mentions(text, part); });
  }

  Warnings warnings;
  std::vector<TestRun> runs;
};

std::string collective_of(const std::string& table, const std::string& file = "run.log",
                          const std::string& scenario = "topology: hgx-h100") {
  return Reading(options + ranks() + table, file).cases(scenario).at(0).scenario.at("collective").as_text();
}

TEST_CASE("a log gives its own job, and its out-of-place times") {
  Reading reading(
      "# nccl-tests version 2.18.3 nccl-headers=22703 nccl-library=22809\n"
      "# Collective test starting: all_reduce_perf\n" +
      options + ranks() + "4a0:7:9 [0] NCCL INFO NCCL_MAX_NCHANNELS set by environment to 4.\n" + heading +
      "  0 0 float sum -1 1.00 0.00 0.00 0 1.00 0.00 0.00 0\n" + row);
  const std::vector<MeasuredCase> cases =
      reading.cases("{topology: {preset: hgx-h100, nodes: 9}, collective: reduce}");
  REQUIRE(cases.size() == 1);
  CHECK(cases[0].measured == 50_us);
  CHECK(to_flow_yaml(cases[0].scenario) ==
        "{topology: {preset: hgx-h100, nodes: 2}, collective: all_reduce, job: {gpus_per_node: 2, "
        "gpus_per_thread: 2, "
        "iterations: 40}, nccl: {version: 2.28.9, env: {NCCL_MAX_NCHANNELS: 4}}, dtype: float, op: sum}");
  CHECK(reading.warnings.messages().empty());
}

TEST_CASE("a row is found in every layout, and among other output") {
  for (const std::string& text : std::vector<std::string>{
           "1000000 250000 float sum 50.00 20.00 30.00 2e-07 40.00 25.00 37.50 1e-07\n",
           "1000000 250000 float 3 50 20.00 20.00 N/A\n", "1000000 250000 float 50 20.00 20.00 N/A\r\n",
           "1000000 250000 float sum -1 5.0e+01 20 30 0 49 51 51 1.2 40 25 37.5 0 2030-01-02 03:04:05\n",
           "[1,0]<stdout>:1000000 250000 float sum -1 50.00 20.00 30.00 0\n", " 12: " + row,
           "\x1b[32m2030-01-02T03:04:05Z\x1b[0m" + row,
           // The host's name starts with a digit, and is glued to the root.
           std::string(
               "0: 1000000 250000 float sum -14a0:7:9 [0] NCCL INFO one\n1: 4a0:7:9 [1] NCCL INFO 1 2.0 3 4\n"
               "0: 50.00 20.00 30.00 04a0:7:9 [0] NCCL INFO two\n0: 40.00 25.00 37.50 0\n")}) {
    CAPTURE(text);
    const Reading reading(text);
    REQUIRE(reading.runs.at(0).rows.size() == 1);
    const TestRow& found = reading.runs[0].rows[0];
    CHECK(found.time == 50_us);
    CHECK(found.root.value_or(3) == 3);
    CHECK_FALSE(found.wrong);
  }
}

TEST_CASE("runs are told apart, and a row that is cut short is left out") {
  const Reading reading(options + ranks() + heading + row + options + heading + row + row + heading + row +
                        "  2000000 500000 float sum -1 8");
  REQUIRE(reading.runs.size() == 3);
  CHECK(reading.runs[1].rows.size() == 2);
  CHECK(reading.runs[1].hosts.empty());
  CHECK(reading.runs[2].rows.size() == 1);
  CHECK(reading.warned("run.log:14: this row is cut short"));
}

TEST_CASE("a test that is not named is told from its columns") {
  CHECK(collective_of(row) == "all_reduce");
  CHECK(collective_of("1000000 250000 float sum -1 50.0 20.00 20.00 N/A\n") == "sendrecv");
  CHECK(collective_of("1000000 250000 float sum 2 50.0 20.00 20.00 N/A\n") == "reduce");
  CHECK(collective_of("1000000 250000 float none 2 50.0 20.00 20.00 N/A\n") == "broadcast");
  CHECK(collective_of("1000000 62500 float sum -1 50.0 20.00 15.00 N/A\n") == "reduce_scatter");
  CHECK(collective_of("1000000 62500 float none -1 50.0 20.00 15.00 0 50.0 20.00 15.00 0\n") == "all_gather");
  CHECK(collective_of("1000000 62500 float none -1 50.0 20.00 15.00 0 50.0 20.00 15.00 N/A\n") == "alltoall");
  CHECK(collective_of("# size count type redop time\n1000000 62500 float 50.0 20.00 15.00 N/A\n") ==
        "alltoall");
  const std::string rooted = "1000000 62500 float none 0 50.0 20.00 15.00 N/A\n";
  CHECK(collective_of(rooted) == "gather");
  CHECK(collective_of(rooted, "scatter-2.log") == "scatter");
  CHECK(collective_of(rooted, "run.log", "{topology: hgx-h100, collective: scatter}") == "scatter");
}

TEST_CASE("ranks that are not listed follow from the bandwidths") {
  Reading reading("1000000 250000 float sum -1 5.00 200.00 375.00 0\n");  // 375 / 200 = 2 x 15 / 16
  CHECK(reading.cases().at(0).scenario.at("topology").at("nodes").as_text() == "2");
  CHECK(reading.warned("taken as 2 x 8 GPUs, from busbw / algbw"));
  Reading twelve("1200000 25000 float sum -1 60.0 20.00 18.33 0\n");
  expect_input_error([&] { twelve.cases(); }, {"run.log:1", "--gpus-per-node"});
}

TEST_CASE("graphs and registered buffers become keys of the job") {
  Reading reading("+ srun ./all_reduce_perf -b 8 -R2\n# nThread 1 nGpus 1 graph: 20\n" + ranks() + row);
  const Value job = reading.cases().at(0).scenario.at("job");
  CHECK(job.at("graph").as_text() == "true");
  CHECK(job.at("graph_launches").as_text() == "20");
  CHECK(job.at("buffers").as_text() == "symmetric");
  // The header shows that there was no graph, but nothing of the buffers.
  Reading plain(options + ranks() + row);
  const Value stated =
      plain.cases("{topology: hgx-h100, job: {graph: true, buffers: registered}}").at(0).scenario.at("job");
  CHECK(stated.at("graph").as_text() == "false");
  CHECK(stated.at("buffers").as_text() == "registered");
}

TEST_CASE("runs that the model does not cover are left out, with the reason") {
  for (const auto& [header, reason] : {std::pair{"# nThread 1 nGpus 1 agg iters: 8\n", "(-m)"},
                                       {"# Blocking Enabled: wait\n", "(-z)"},
                                       {"# nThread 1 nGpus 1 unalign: 3\n", "(-u)"},
                                       {"$ all_reduce_perf --cta_policy=1\n", "(-x)"},
                                       {"$ all_reduce_perf --average 3 -R 0\n", "the mean (-a), which"},
                                       {"a: Test timeout (60s) common.cu:1\n", "it failed"},
                                       {"# Rank 1 Group 1 Pid 7 on a device 0\n", "NCCL_TESTS_SPLIT"},
                                       {"# size count type redop root cputime\n", "(-C)"},
                                       {"# Collective test starting: alltoallv_perf\n", "alltoallv"}}) {
    Reading reading(header + row);
    CHECK(reading.cases().empty());
    CHECK(reading.warned(reason));
  }
  Reading wrong(ranks() + row + "1000000 250000 float sum -1 50.0 20.00 30.00 12\n");
  CHECK(wrong.cases().empty());
  CHECK(wrong.warned("left out, as it failed: nccl-tests found WRONG DATA"));
}

TEST_CASE("nccl-tests' JSON lists processes, not ranks") {
  const TestRun run =
      read_nccl_tests_json(parse_yaml(R"({"args": ["./build/reduce_perf"], "nccl_version": 22809,
    "env": ["HOME=/home/a", "NCCL_ALGO=Ring"],
    "config": {"nthreads": 2, "ngpus": 2, "iterations": 7, "devices": [{"hostname": "a"}, {"hostname": "b"}]},
    "results": [{"size": 1000000, "count": 500000, "type": "half", "redop": "max", "root": "     5",
                 "out_of_place": {"time": 50, "alg_bw": 20, "bus_bw": 20, "nwrong": null}}]})",
                                      "run.json"));
  Warnings warnings;
  const MeasuredCase found = cases_of_run(run, parse_yaml("topology: hgx-h100", "s"), warnings).at(0);
  CHECK(found.measured == 50_us);
  CHECK(
      to_flow_yaml(found.scenario) ==
      "{topology: {preset: hgx-h100, nodes: 2}, job: {gpus_per_node: 4, gpus_per_thread: 2, iterations: 7}, "
      "collective: reduce, nccl: {version: 2.28.9, env: {NCCL_ALGO: Ring}}, dtype: half, op: max, root: 5}");

  const Value laid_out =
      parse_yaml("topology: {preset: hgx-h100, nodes: 8, fabric: {nodes_per_leaf: 4}}", "s");
  const Value part = cases_of_run(run, laid_out, warnings).at(0).scenario;
  CHECK(part.at("topology").at("nodes").as_text() == "8");
  CHECK(part.at("job").at("nodes").as_text() == "2");
}

TEST_CASE("a measurement file reads back as it was written") {
  const Value scenario = parse_yaml("{topology: {nodes: 2}, nccl: {version: 2.30}}", "s");
  const std::string text = to_json_text(
      {{{"gpu", "a \"b\": #c"}},
       {{"nccl/x", CaseStatus::ok, "", {{"ranks", "2"}}, 1_MiB, Time::from_us(1.25), 5, 0.5, scenario},
        {"kernels/y", CaseStatus::skipped, "no GPU"}}});
  const Measurements read = read_measurements(parse_yaml(text, "m.json"));
  CHECK(to_json_text(read) == text);
  CHECK(read.cases.at(0).scenario.at("nccl").at("version").as_text() == "2.30");
  CHECK_FALSE(read.cases.at(1).measured);
}

TEST_CASE("the in-place half is found behind any columns and prefixes") {
  const std::string head = "1000000 250000 float sum -1";
  const std::string first = " 50.00 20.00 30.00 0";
  const std::string second = " 40.00 25.00 37.50 7";
  const std::string iterations = " 31.62 31.63 60.00 2.50";  // 1,000,000 B in 31.62 us is 31.63 GB/s
  const std::vector<std::string> rows{
      head + first + second + " 2030-01-02 03:04:05",
      head + first + iterations + second + iterations,
      head + first + iterations + "\nh:1:2 [0] NCCL INFO between\n" + second + iterations,
      "[rank0]:" + head + "[rank0]:" + first + "[rank0]:" + second,
      "00: " + head + "00:" + first + "00:" + second,
      "[0] " + head + "[0] " + first + "[0] " + second,
      "[job-h-7@1,0]<stdout>: " + head + "[job-h-7@1,0]<stdout>:" + first + "\n" + second,
      "2030-01-02T03:04:05Z stdout P " + head + " 50.\n2030-01-02T03:04:05Z stderr F other\n" +
          "2030-01-02T03:04:06Z stdout F 00 20.00 30.00 0" + second,
      R"({"stream":"stdout","log":")" + head + " 5\"}\n" +
          R"({"stream":"stdout","log":"0.00 20.00 30.00\t0)" + second + R"(\r\n"})"};
  for (const std::string& text : rows) {
    CAPTURE(text);
    const Reading reading(text);
    REQUIRE(reading.runs.at(0).rows.size() == 1);
    const TestRow& found = reading.runs[0].rows[0];
    CHECK(found.time == 50_us);
    CHECK(found.in_place == 40_us);
    CHECK(found.wrong);
  }
}

TEST_CASE("a time of two digits is read") {
  // 16 GiB at 1.04 GB/s takes 16.5 s.
  CHECK(Reading("17179869184 4294967296 float sum -1 1.7e+07 1.04 1.04 0\n").runs.at(0).rows.size() == 1);
}

TEST_CASE("a launcher's tags may stand inside a row") {
  Warnings warnings;
  const auto runs = read_nccl_tests_text(
      "[1,0]<stdout>:4096 1024 float sum -1[1,0]<stdout>: 20.48 0.20 0.35 0[1,0]<stdout>: 20.48 0.20 0.35 "
      "3\n",
      "run.log", warnings);
  CHECK(runs.at(0).rows.at(0).time == Time::from_us(20.48));
  CHECK(runs.at(0).rows.at(0).wrong);
}

}  // namespace
}  // namespace collsim::logs

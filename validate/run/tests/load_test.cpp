#include <doctest/doctest.h>

#include <ctime>
#include <sstream>

#include "validate/run/load/judge.hpp"
#include "validate/run/nccl/child.hpp"

namespace collsim::run {
namespace {

using When = logs::Disturbance::When;

/// Of a process on four cores, each with the same totals.
LoadSample sample_at(double clock, double busy, double own, double stolen = 0) {
  LoadSample sample{"id", "a", "1", clock, own};
  for (int core = 0; core < 4; ++core) sample.cores[core] = {busy, stolen};
  return LoadSample::from_text(sample.text());
}

LoadSample of_process(const std::string& process, LoadSample sample) {
  sample.process = process;
  return sample;
}

std::string verdict(LoadJudge& judge, const std::vector<LoadSample>& samples, When when = When::during) {
  std::string text;
  for (const logs::Disturbance& found : judge.judge(samples, when)) text += describe(found);
  return text;
}

TEST_CASE("only the cores that we may use count, without idle time and interrupts") {
  std::istringstream stat(
      "cpu  9 9 9 9 9 9 9 9\ncpu0 9 9 9 9 9 9 9 9\ncpu1 1 2 4 8 16 32 64 128 0 0\nintr 5\n");
  const auto times = read_core_times(stat, {1, 2}, 0.5);
  REQUIRE(times.size() == 1);
  CHECK(times.at(1).busy == 3.5);  // user, nice and system
  CHECK(times.at(1).stolen == 64);
}

TEST_CASE("the load of others is what the cores did, less what our processes did") {
  LoadJudge judge;
  CHECK(verdict(judge, {sample_at(100, 50, 0)}, When::before).empty());
  // 4 cores x 0.125 s in 0.25 s
  CHECK(verdict(judge, {sample_at(100.25, 50.125 + 0.005, 0.02)}, When::before) ==
        "other processes used 2.0 of 4 cores on 'a' before the measurement");
  // All 40 s are ours.
  CHECK(verdict(judge, {sample_at(110.25, 60.13, 40.02)}).empty());
  // Too short to judge, so it counts towards the next: 8 s less 6 s, in 2 s.
  CHECK(verdict(judge, {sample_at(110.75, 60.63, 40.02)}).empty());
  CHECK(verdict(judge, {sample_at(112.25, 62.13, 46.02)}) ==
        "other processes used 1.0 of 4 cores on 'a' during the measurement");
  CHECK(verdict(judge, {sample_at(114.25, 62.13, 46.02, 0.25)}) ==
        "the hypervisor took 0.5 of 4 cores on 'a' during the measurement");
}

TEST_CASE("ranks on one machine are no load to each other, and threads of one process count once") {
  const auto judge_pair = [](const std::string& second) {
    LoadJudge judge;
    verdict(judge, {sample_at(0, 0, 0), of_process(second, sample_at(0, 0, 0))});
    return verdict(judge, {sample_at(2, 2, 4), of_process(second, sample_at(2, 2, 4))});
  };
  CHECK(judge_pair("2").empty());
  CHECK(judge_pair("1") == "other processes used 2.0 of 4 cores on 'a' during the measurement");
}

TEST_CASE("a GPU is busy when it has more processes than ours") {
  const auto on_gpu = [](const std::string& process, bool held) {
    LoadSample sample = of_process(process, sample_at(0, 0, 0));
    sample.gpus["GPU-1"] = {2, held};
    return LoadSample::from_text(sample.text());
  };
  LoadJudge judge;
  CHECK(verdict(judge, {on_gpu("1", true), on_gpu("2", true)}).empty());
  CHECK(verdict(judge, {on_gpu("1", true), on_gpu("2", false)}) ==
        "1 other process used a GPU on 'a' during the measurement");
}

TEST_CASE("the time of a child that has ended is ours") {
  const double before = LoadSample::take({}, {}).own;
  run_in_child(
      [](const LineSink&) {
        while (std::clock() < CLOCKS_PER_SEC / 5) {
        }
      },
      {}, Time::from_seconds(300));
  CHECK(LoadSample::take({}, {}).own - before > 0.15);
}

}  // namespace
}  // namespace collsim::run

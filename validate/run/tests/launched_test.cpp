#include "validate/run/nccl/launched.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "model/base/tests/expect_error.hpp"
#include "sim/experiment/edit.hpp"
#include "sim/experiment/experiment.hpp"

namespace collsim::run {
namespace {

/// A process on a node whose GPUs are named after it.
Equipment on_node(const std::string& node, int gpus) {
  Equipment equipment{node, node, {0}, "libnccl.so.2", "2.28.9", "NVIDIA H100", {}, false};
  for (int gpu = 0; gpu < gpus; ++gpu) equipment.gpus.push_back(fmt::format("GPU-{}-{}", node, gpu));
  return equipment;
}

Equipment under_mps(Equipment equipment) {
  equipment.under_mps = true;
  return equipment;
}

/// Real processes that meet over loopback, with a script in place of the GPU and NCCL.
struct ScriptedJob {
  std::vector<Equipment> processes{on_node("a", 2), on_node("b", 2), on_node("a", 2), on_node("b", 2)};
  NcclOptions options{.collectives = {Collective::all_reduce}, .sizes = {1_KiB, 1_MiB}};
  /// Each gets the launcher's rank. They run in its child, but for `before_start`.
  std::function<void(int, NcclOptions&)> before_start = [](int, NcclOptions&) {};
  std::function<void(int)> inspecting = [](int) {};
  std::function<std::string(int)> second_call = [](int) { return ""; };

  std::vector<logs::MeasuredCase> cases;
  std::map<std::string, std::string> hardware;
  std::string failure;
  int failed_followers = 0;

  void time_calls(int process, const GpuSteps::Task& task, const Meeting& meeting,
                  const TimingSink& report) const {
    if (task.seat.rank == 0)
      std::ofstream(std::getenv("NCCL_TOPO_DUMP_FILE"))
          << std::ifstream("tools/cli/tests/samples/dump.xml").rdbuf();
    for (std::size_t call = 0; call < task.calls.size(); ++call) {
      const std::string fault = call == 1 ? second_call(process) : "";
      NcclTiming timing{{meeting.mean(10_us * (task.seat.rank + 1))}, meeting.first_text(fault)};
      if (task.seat.rank == 0) report(timing);
      meeting.first_text("");  // so that no failure can overtake the report
    }
  }

  void take_part(net::Group group, const logs::Recorder& recorder) {
    const int process = group.rank();
    const auto inspect = [&](const std::string&) {
      inspecting(process);
      return processes[process];
    };
    before_start(process, options);
    validate_launched_nccl(group, options, recorder,
                           {inspect, [&](const auto&... given) { time_calls(process, given...); }});
  }

  void run() {
    std::vector<pid_t> followers;
    const auto start_followers = [&](const net::UniqueId& id) {
      for (int rank = 1; rank < std::ssize(processes); ++rank) {
        if (followers.emplace_back(fork()) != 0) continue;
        try {
          take_part(net::Group::join(id, rank, {}), {});
        } catch (const std::exception&) {
          _exit(1);
        }
        _exit(0);
      }
    };
    try {
      take_part(net::Group::found(static_cast<int>(processes.size()), {}, start_followers),
                {[&](const std::string& name, const std::string& value) { hardware[name] = value; },
                 [&](logs::MeasuredCase measured) { cases.push_back(std::move(measured)); }});
    } catch (const std::exception& error) {
      failure = error.what();
    }
    for (const pid_t follower : followers) {
      int status = 0;
      waitpid(follower, &status, 0);
      if (status != 0) ++failed_followers;
    }
  }

  Scenario scenario() const {
    REQUIRE_MESSAGE(failure.empty(), failure);
    REQUIRE(cases.size() == 2);
    REQUIRE_MESSAGE(!cases[0].scenario.is_null(), cases[0].note);
    Warnings warnings;
    return Experiment(edited(cases[0].scenario, {{"sizes", 1_KiB}}), warnings).scenario();
  }
};

TEST_CASE("launched ranks give the mean time, and a scenario with their nodes and NCCL's own topology") {
  ScriptedJob job;
  job.run();
  const Scenario scenario = job.scenario();
  CHECK(scenario.nodes() == 2);
  CHECK(scenario.job.gpus_per_node == 2);
  CHECK(scenario.cluster.network.kind == NetworkKind::infiniband);
  CHECK(job.cases[1].measured == 25_us);  // (10 + 20 + 30 + 40) / 4
  CHECK(job.hardware["ranks"] == "4 processes on 2 nodes");
  CHECK(job.failed_followers == 0);
}

TEST_CASE("a named topology takes the job's nodes and GPUs, and must have room for them") {
  ScriptedJob job;
  SUBCASE("a preset") {
    job.options.topology = Literal("aws-p5");
    job.run();
    CHECK(job.scenario().nodes() == 2);
    CHECK(job.scenario().job.gpus_per_node == 2);
    CHECK(job.scenario().cluster.network.kind == NetworkKind::efa);
  }
  SUBCASE("a larger cluster") {
    job.options.topology = map_of({{"preset", "hgx-h100"}, {"nodes", 16}, {"fabric.nodes_per_leaf", 4}});
    job.run();
    CHECK(job.scenario().nodes() == 2);
    CHECK(job.scenario().cluster.fabric != nullptr);
  }
  SUBCASE("too few GPUs") {
    job.options.topology = Literal("dgx-spark");
    job.run();
    CHECK(mentions(job.failure, "a node has 2 ranks, but only 1"));
  }
  CHECK(job.failed_followers == 0);
}

TEST_CASE("launched ranks on one GPU are saved as loopback, and each seems a host of its own") {
  ScriptedJob job{std::vector(3, under_mps(on_node("a", 1)))};
  job.second_call = [](int process) { return process == 2 ? std::getenv("NCCL_HOSTID") : ""; };
  job.run();
  CHECK(job.scenario().cluster.loopback);
  CHECK(job.scenario().nodes() == 3);
  CHECK(job.cases[1].note == "rank2");
}

TEST_CASE("nodes with different numbers of ranks are measured, and not predicted") {
  ScriptedJob job{{on_node("a", 2), on_node("a", 2), on_node("b", 2)}};
  job.run();
  REQUIRE(job.cases.size() == 2);
  CHECK(job.cases[0].scenario.is_null());
  CHECK(mentions(job.cases[0].note, "different numbers of ranks"));
}

TEST_CASE("wrong data on any rank makes the case wrong") {
  ScriptedJob job;
  job.second_call = [](int process) { return process == 3 ? "element 7 is \"off\"" : ""; };
  job.run();
  REQUIRE(job.cases.size() == 2);
  CHECK(job.cases[0].status == logs::CaseStatus::ok);
  CHECK(job.cases[1].status == logs::CaseStatus::wrong);
  CHECK(job.cases[1].note == "element 7 is \"off\"");
}

TEST_CASE("one rank's failure ends ranks that are stuck, and the root keeps its cases and names it") {
  ScriptedJob job;
  int culprit = 2;
  std::function<void()> fail;
  std::string reason;
  int lost = 0;
  SUBCASE("it throws") {
    fail = [] { throw std::runtime_error("no memory"); };
    reason = "): no memory";
    SUBCASE("on another rank") {}
    SUBCASE("on the root") { culprit = 0; }
  }
  SUBCASE("its child dies") {
    fail = [] { _exit(9); };
    reason = "): the process that measured died";
  }
  SUBCASE("it is killed") {
    fail = [] {
      kill(getppid(), SIGKILL);
      pause();
    };
    reason = "lost the connection";
    lost = 1;
  }
  job.second_call = [&](int process) {
    if (process == culprit) fail();
    pause();
    return "";
  };
  job.run();
  CHECK_MESSAGE(mentions(job.failure, reason), job.failure);
  CHECK(mentions(job.failure, fmt::format("rank {} (", culprit)));
  CHECK(job.cases.size() == 1);
  CHECK(job.failed_followers == lost);
}

TEST_CASE("a rank that hangs ends the run") {
  ScriptedJob job;
  job.before_start = [](int process, NcclOptions& options) {
    if (process == 0) options.patience = Time::from_seconds(1);
  };
  job.inspecting = [](int process) {
    if (process == 1) pause();
  };
  job.run();
  CHECK(mentions(job.failure, "no progress for 1 s on"));
  CHECK(job.failed_followers == 0);
}

TEST_CASE("a rank that cannot take part stops all before they measure") {
  ScriptedJob job;
  SUBCASE("it has no GPU") {
    job.inspecting = [](int process) {
      if (process == 3) throw std::runtime_error("no GPU was found");
    };
    job.run();
    CHECK(job.failure.starts_with("rank 3 ("));
    CHECK(job.failure.ends_with("): no GPU was found"));
  }
  SUBCASE("it has other flags") {
    job.before_start = [](int process, NcclOptions& options) { options.quick = process == 1; };
    job.run();
    CHECK(mentions(job.failure, "other flags"));
  }
  CHECK(job.cases.empty());
  CHECK(job.failed_followers == 0);
}

TEST_CASE("ranks are numbered node by node, and each takes a GPU of its own") {
  const auto seats = [](const std::vector<Equipment>& processes, bool loopback = false) {
    std::string text;
    for (const Placement::Seat& seat : place_ranks(processes, loopback).seats)
      text += fmt::format("{}:{} ", seat.rank, seat.gpu);
    return text;
  };
  const Equipment a = on_node("a", 2);
  Equipment b = on_node("b", 2);
  CHECK(seats({a, b, a, b}) == "0:0 2:0 1:1 3:1 ");
  Equipment second_alone = a;
  second_alone.gpus.erase(second_alone.gpus.begin());
  CHECK(seats({on_node("a", 1), second_alone}) == "0:0 1:0 ");
  CHECK(seats({under_mps(a), under_mps(a)}, true) == "0:0 1:0 ");

  CHECK_THROWS_WITH(seats({a, a, a}), doctest::Contains("ranks 0 and 2 would share a GPU of a"));
  CHECK_THROWS_WITH(seats({a, a}, true), doctest::Contains("start CUDA MPS"));
  CHECK_THROWS_WITH(seats({a, b}, true), doctest::Contains("the same first GPU"));
  b.version = "2.27.3";
  CHECK_THROWS_WITH(seats({a, b}), doctest::Contains("a has NCCL 2.28.9 and b has 2.27.3"));
}

}  // namespace
}  // namespace collsim::run

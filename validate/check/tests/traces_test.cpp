// `sim check` on the traces of PyTorch's profiler.

#include <functional>

#include "sim/step/tests/made_trace.hpp"
#include "validate/check/tests/checked_traces.hpp"

namespace collsim::check {
namespace {

constexpr std::int64_t gradient_bytes = 1 << 28;
const MadeTrace::Call gradients{.bytes = gradient_bytes, .ranks = "[0, 1, 2, 3]"};

using MadeStep = std::function<void(MadeTrace&, int rank, int step)>;

std::vector<std::string> made_job(const MadeStep& program, int steps = 4, int ranks = 4) {
  std::vector<std::string> files;
  for (int rank = 0; rank < ranks; ++rank) {
    MadeTrace trace(rank, ranks);
    trace.clock += 1e6 * rank;  // Hosts do not share one.
    for (int step = 0; step < steps; ++step) {
      program(trace, rank, step);
      trace.synchronize().end_step();
    }
    files.push_back(trace.json());
  }
  return files;
}

double healthy_us() { return time_of_lone_call(gradient_bytes, "--gpus-per-node 4"); }

/// Rank 2 reaches each all-reduce 5 ms after the others, who spin so long.
std::vector<std::string> job_with_straggler(bool on_host, int steps = 4) {
  const double time = healthy_us();
  return made_job(
      [&](MadeTrace& trace, int rank, int) {
        const double late = rank == 2 ? 5000 : 0;
        trace.host(on_host ? late : 0)
            .compute(10'000 + (on_host ? 0 : late))
            .call(gradients, time + 5000 - late);
      },
      steps);
}

TEST_CASE(
    "traces: a straggler is named, with its host or its GPU, and its peers' waiting is not the network's") {
  for (const bool on_host : {true, false}) {
    const CheckedTraces checked(job_with_straggler(on_host));
    CHECK(checked.status == 3);
    CHECK(checked.suspects() == "2 ");
    CHECK(checked.says("summary", on_host ? "its host is late" : "its GPU is late"));
    CHECK(checked.says("suspects", on_host ? "nothing to run for 5.0 ms" : "computes for 15.0 ms"));
    CHECK(checked.run()["verdict"] == "normal");
    CHECK(checked.kind()["measured_us"].get<double>() == doctest::Approx(healthy_us()).epsilon(0.001));
    CHECK(checked.json["trace"]["by_rank"][2]["late_by_us"].get<double>() ==
          doctest::Approx(5000).epsilon(0.001));
  }
}

TEST_CASE("traces: nobody is blamed for being late once, in turn, or in the only step") {
  const double time = healthy_us();
  for (const bool in_turn : {true, false}) {
    const CheckedTraces checked(made_job([&](MadeTrace& trace, int rank, int step) {
      const double delay = in_turn || step == 0 ? 20'000 : 0;
      const double late = rank == step ? delay : 0;
      trace.host(late).compute(10'000).call(gradients, time + delay - late);
    }));
    CHECK(checked.status == 0);
    CHECK(checked.suspects().empty());
  }
  const CheckedTraces once(job_with_straggler(true, 1));
  CHECK(once.suspects().empty());
  CHECK(once.says("untested", "whether rank 2 is always late"));
}

TEST_CASE("traces: a rank that a straggler holds up in one group is not blamed in the next") {
  // Rank 3 keeps rank 2 waiting in their pair. Then 0 waits for 2, and 1 for 3.
  const CheckedTraces checked(
      made_job([](MadeTrace& trace, int rank, int) {
        const std::string pair = rank < 2 ? "[0, 1]" : "[2, 3]";
        const std::string across = rank % 2 == 0 ? "[0, 2]" : "[1, 3]";
        trace.compute(rank == 3 ? 15'000 : 10'000)
            .call({.bytes = gradient_bytes, .group = "tp" + pair, .ranks = pair}, rank == 2 ? 5900 : 900)
            .call({.bytes = gradient_bytes, .group = "dp" + across, .ranks = across}, rank < 2 ? 5900 : 900);
      }),
      "--verdict-only");
  CHECK(checked.suspects() == "3 ");
}

TEST_CASE("traces: one slow communicator is found among its like, and its ranks are no stragglers") {
  const double time = time_of_lone_call(gradient_bytes, "--gpus-per-node 2");
  const CheckedTraces checked(made_job([&](MadeTrace& trace, int rank, int) {
                                const std::string pair = rank < 2 ? "[0, 1]" : "[2, 3]";
                                trace.compute(10'000)
                                    .call({.bytes = gradient_bytes, .group = pair, .ranks = pair},
                                          rank < 2 ? time : time + 5000)
                                    .call(gradients, rank < 2 ? 5900 : 900);
                              }),
                              "--verdict-only");
  CHECK(checked.run()["verdict"] == "slow");
  CHECK(mentions(checked.run()["notes"].dump(), "rank 2's"));
  CHECK(checked.suspects().empty());
  CHECK(checked.says("untested", "in other calls"));
}

TEST_CASE("traces: the stages of a pipeline are not stragglers") {
  const CheckedTraces checked(
      made_job(
          [](MadeTrace& trace, int rank, int) {
            if (rank == 0) {
              trace.compute(5000).call({.name = "send", .bytes = 1024, .more = R"(,"Dst Rank":1)"}, 10);
            } else {
              trace.call({.name = "recv", .bytes = 1024, .more = R"(,"Src Rank":0)"}, 5010)
                  .wait_for(0)
                  .synchronize()
                  .compute(5000);
            }
            trace.call({.bytes = gradient_bytes}, rank == 0 ? 5900 : 900);
          },
          4, 2),
      "--verdict-only");
  CHECK(checked.suspects().empty());
  CHECK(checked.says("untested", "stage of the pipeline"));
}

TEST_CASE("traces: calls that are slow on every rank get their cause, and the scenario applies") {
  const std::string shape = "--nodes 2 --gpus-per-node 2 ";
  const std::string fault = "--set topology.network.speed=100Gb/s";
  const double large = time_of_lone_call(gradient_bytes, shape + fault);
  const double small = time_of_lone_call(1 << 22, shape + fault);
  const std::vector<std::string> files = made_job([&](MadeTrace& trace, int, int) {
    trace.compute(1000).call(gradients, large).call({.bytes = 1 << 22, .ranks = gradients.ranks}, small);
  });
  const CheckedTraces checked(files, shape);
  CHECK(checked.status == 3);
  CHECK(checked.suspects().empty());
  CHECK(checked.run()["verdict"] == "slow");
  CHECK(mentions(checked.run()["causes"].dump(), "NICs slower than expected"));
  CHECK(checked.says("next_tests", "srun -N 2 --ntasks-per-node 2"));
  CHECK(checked.says("next_tests", "all_reduce_perf -b 4M -e 256M"));
  CHECK(CheckedTraces(files, shape + "--verdict-only").run()["causes"].empty());
  CHECK(CheckedTraces(files, shape + fault).status == 0);
  CHECK(CheckedTraces(files, "--nodes 16 --gpus-per-node 2 " + fault).status == 0);
}

TEST_CASE("traces: a group of some ranks is diagnosed where it is") {
  // Ranks 0 and 2 are the first GPUs of two nodes.
  const double time =
      time_of_lone_call(gradient_bytes, "--nodes 2 --gpus-per-node 1 --set topology.network.speed=100Gb/s");
  const CheckedTraces checked(made_job([&](MadeTrace& trace, int rank, int) {
                                const std::string ranks = rank % 2 == 0 ? "[0, 2]" : "[1, 3]";
                                trace.compute(1000).call(
                                    {.bytes = gradient_bytes, .group = ranks, .ranks = ranks}, time);
                              }),
                              "--nodes 2 --gpus-per-node 2");
  CHECK(checked.run()["verdict"] == "slow");
  CHECK(checked.run()["ranks"] == 2);
  CHECK(checked.run()["nodes"] == 2);
  CHECK(checked.run()["causes"].at(0)["fits"] == true);
}

TEST_CASE("traces: company is no reason to call a call slow") {
  const double time = 1.55 * healthy_us();
  const auto checked = [](const MadeStep& program) {
    return CheckedTraces(made_job(program), "--verdict-only");
  };
  CHECK(checked([&](MadeTrace& trace, int, int) { trace.call(gradients, time); }).run()["verdict"] == "slow");

  const CheckedTraces hidden =
      checked([&](MadeTrace& trace, int, int) { trace.call(gradients, time).compute(time); });
  CHECK(hidden.kind()["beside"] == "compute");
  CHECK(hidden.run()["verdict"] == "normal");
  CHECK(checked([&](MadeTrace& trace, int, int) {
          trace.call(gradients, 3 * time).compute(3 * time);
        }).status == 3);

  const CheckedTraces crowded = checked([&](MadeTrace& trace, int, int) {
    trace.call(gradients, 3 * time)
        .call({.bytes = gradient_bytes, .stream = 21, .group = "1", .ranks = gradients.ranks}, 3 * time);
  });
  CHECK(crowded.kind()["beside"] == "calls");
  CHECK(crowded.status == 4);
}

TEST_CASE("traces: calls that are slow only at times get no lasting cause") {
  const double time = healthy_us();
  const CheckedTraces checked(
      made_job([&](MadeTrace& trace, int, int step) { trace.call(gradients, step == 2 ? time : 3 * time); }));
  CHECK(checked.status == 4);
  CHECK(checked.says("summary", "disturbs them at times"));
}

TEST_CASE("traces: without the last rank, waiting cannot be told from slowness") {
  const std::vector<std::string> files = job_with_straggler(true);
  const CheckedTraces one({files[0]});
  CHECK(one.status == 4);
  CHECK(one.run()["verdict"] == "unknown");
  CHECK(one.says("summary", "one rank cannot tell"));
  const CheckedTraces punctual({files[0], files[1]});
  CHECK(punctual.status == 4);
  CHECK(punctual.suspects().empty());
  CHECK(punctual.says("untested", "2 ranks with no file"));
  CHECK(CheckedTraces({files[0], files[2]}).run()["verdict"] == "normal");
}

TEST_CASE("traces: the table fits a screen, the page is written, and other inputs are refused") {
  const Scratch scratch;
  std::string files;
  for (const std::string& text : job_with_straggler(false))
    files += " " + scratch.write(fmt::format("{}.json", files.size()), text);
  const Outcome outcome = sim("check" + files + " --html " + scratch.path("page.html"));
  CHECK(outcome.out.starts_with("Verdict: rank 2 is a straggler, as its GPU is late"));
  CHECK(std::ranges::count(outcome.out, '\n') <= 24);
  CHECK(mentions(scratch.read("page.html"), "\"late_by_us\""));
  CHECK(mentions(sim("check --detail" + files).out, "late by"));
  expect_refusal("check tools/cli/tests/samples/nccl-tests.log" + files, "apart");
  expect_refusal("check --set workload.resize=0" + files, "as it ran");
  expect_refusal("check --collective broadcast" + files, "has no meaning");
}

}  // namespace
}  // namespace collsim::check

#include "model/base/tests/expect_error.hpp"
#include "model/scenario/trace/record.hpp"
#include "sim/step/tests/made_trace.hpp"
#include "sim/step/tests/step_case.hpp"

namespace collsim {
namespace {

using Program = std::function<void(MadeTrace&, int rank)>;

std::vector<std::string> record(int ranks, const Program& program, std::optional<int> world_size = {}) {
  std::vector<std::string> texts;
  for (int rank = 0; rank < ranks; ++rank) {
    MadeTrace trace(rank, world_size.value_or(ranks));
    trace.clock += rank * 3e6;
    program(trace, rank);
    texts.push_back(trace.json());
  }
  return texts;
}

/// Its usual call, of 500 MB, takes 10 ms.
TrainingStepTimes replayed(const std::vector<std::string>& texts, const std::string& change = "{}") {
  const TraceFolder folder(texts);
  return step_of({frictionless, one_nic, rank_a_node, folder.as_workload(), change});
}

const std::string slow_nic = "topology: {network: {speed: 100Gb/s}}";

TEST_CASE("a trace's calls take the time of the scenario's network, and the host waits for them") {
  // Each step has 2 ms of the host's, 5 of compute, the call, and 1 of compute.
  const auto texts = record(2, [](MadeTrace& trace, int) {
    for (int step = 0; step < 3; ++step)
      trace.host(2000).compute(5000).call({}, 25'000).wait_for(step).compute(1000).synchronize().end_step();
  });
  const TrainingStepTimes step = replayed(texts);
  CHECK(step.workload->recorded->step.us() == about(33'000, 1e-4));
  CHECK(step.time.us() == about(18'000));
  CHECK(step.mean.idle.us() == about(2000));
  CHECK(step.mean.exposed.us() == about(10'000));
  CHECK(step.critical_on_host.us() == about(2000));
  CHECK(replayed(texts, slow_nic).time.us() == about(48'000));
}

TEST_CASE("a late rank of a trace is late in each step, and its peer waits") {
  const auto texts = record(2, [](MadeTrace& trace, int) {
    for (int step = 0; step < 3; ++step) trace.compute(5000).call({}, 10'000).synchronize().end_step();
  });
  const TrainingStepTimes step = replayed(texts, "faults: [{rank: 1, late: 4ms}]");
  CHECK(step.time.us() == about(19'000));
  CHECK(step.timelines[0].waiting.us() == about(4000));
}

TEST_CASE("a rank for which a smaller job has no place holds nobody up") {
  const auto texts = record(2, [](MadeTrace& trace, int rank) {
    trace.backward()
        .compute(rank == 0 ? 5000 : 9000)
        .call({}, rank == 0 ? 14'000 : 10'000)
        .synchronize()
        .end_step();
  });
  const TrainingStepTimes step = replayed(texts, "{topology: {nodes: 1}, workload: {resize: '0'}}");
  CHECK(step.timelines.size() == 1);
  CHECK(step.time < 6000_us);
}

TEST_CASE("the trace's release of NCCL holds beside a file of variables") {
  const TraceFolder folder(record(2, [](MadeTrace& trace, int) { trace.call({}, 10'000).end_step(); }));
  const Case test{one_nic, rank_a_node, folder.as_workload(),
                  "nccl: {file: tools/cli/tests/samples/nccl.conf}"};
  CHECK(to_string(test.scenario.nccl.release.version) == "2.28.9");
}

TEST_CASE("ranks whose steps differ in length are said to be of different runs") {
  const auto warns = [](double other_compute) {
    const TraceFolder folder(record(2, [&](MadeTrace& trace, int rank) {
      for (int step = 0; step < 3; ++step)
        trace.compute(rank == 0 ? 5000 : other_compute).call({}, 10'000).synchronize().end_step();
    }));
    const Case test{one_nic, rank_a_node, folder.as_workload()};
    return std::ranges::any_of(test.warnings.messages(), [](const std::string& text) {
      return text.find("different runs") != std::string::npos;
    });
  };
  CHECK(warns(15'000));
  CHECK_FALSE(warns(5100));
}

TEST_CASE("a wait that held nothing back in the recording does so on a slower network") {
  // The second call is fetched during the first 30 ms of compute, and only the last compute needs it.
  const auto texts = record(2, [](MadeTrace& trace, int) {
    trace.call({}, 10'000)
        .call({}, 10'000)
        .wait_for(0)
        .compute(30'000)
        .wait_for(1)
        .compute(1000)
        .synchronize()
        .end_step();
  });
  CHECK(replayed(texts).time.us() == about(41'000));
  CHECK(replayed(texts, slow_nic).time.us() == about(81'000));
}

TEST_CASE("a call that nothing waits for stays hidden") {
  const auto texts = record(2, [](MadeTrace& trace, int) {
    trace.compute(1000)
        .call({}, 10'000)
        .compute(20'000)
        .call({.bytes = 4}, 10)
        .compute(30'000)
        .synchronize()
        .end_step();
  });
  CHECK(replayed(texts, slow_nic).time.us() == about(51'000));
}

TEST_CASE("a late rank makes the other wait, whatever their clocks") {
  const TrainingStepTimes step = replayed(record(2, [](MadeTrace& trace, int rank) {
    trace.host(rank * 7000).compute(1000).call({}, rank == 0 ? 19'000 : 12'000).synchronize().end_step();
  }));
  CHECK(step.time.us() == about(18'000));
  CHECK(step.timelines[0].waiting.us() == about(7000));
  CHECK(step.timelines[1].waiting == Time());
  CHECK(step.timelines[1].idle.us() == about(7000));
  CHECK(step.workload->recorded->step.us() == about(20'000, 1e-4));
  CHECK(share_out(*step.workload, recorded_times(*step.workload)).timelines[0].waiting.us() == about(7000));
}

TEST_CASE("a step leaves out earlier kernels and the profiler's own time") {
  const TrainingStepTimes step = replayed(record(2, [](MadeTrace& trace, int) {
    trace.leftover(9000).compute(1000).synchronize().overhead(4000).call({}, 10'000).synchronize().end_step();
  }));
  CHECK(step.workload->recorded->step.us() == about(15'000, 1e-4));
  CHECK(step.time.us() == about(11'000));
  const KernelTotals& totals = step.workload->recorded->files->ranks[0].totals;
  CHECK(totals.nccl_kernels == 2);
  CHECK(totals.without_launch == 1);
  CHECK(totals.exposed == 19'000_us);
}

TEST_CASE("compute is freed of the recorded channels, and slowed by the predicted ones") {
  // Of 100 SMs, 20 channels leave 80. So 10 ms beside them were 8 alone, or 5 for a grid that then took two
  // waves.
  const auto beside = [](int blocks) {
    return record(2, [=](MadeTrace& trace, int) {
      trace.call({.channels = 20}, 10'000).compute(10'000, blocks).synchronize().end_step();
    });
  };
  const auto with_channels = [](int count) {
    return fmt::format(
        "{{costs: {{overlap: {{sms_per_channel: 1}}}}, topology: {{network: {{speed: 100Gb/s}}}}, nccl: "
        "{{env: "
        "{{NCCL_MIN_NCHANNELS: {0}, NCCL_MAX_NCHANNELS: {0}}}}}}}",
        count);
  };
  CHECK(replayed(beside(100'000), with_channels(20)).mean.compute.us() == about(10'000));
  CHECK(replayed(beside(100'000), with_channels(2)).mean.compute.us() == about(8000 / 0.98));
  CHECK(replayed(beside(96), with_channels(2)).mean.compute.us() == about(5000));
  CHECK(replayed(beside(96), with_channels(8)).mean.compute.us() == about(10'000));
}

TEST_CASE("sends pair with receives, alone and in batches") {
  const auto message = [](int rank, bool sends) {
    return MadeTrace::Call{.name = sends ? "send" : "recv",
                           .more = fmt::format(R"(,"{} Rank":{})", sends ? "Dst" : "Src", 1 - rank)};
  };
  // Rank 1 computes on what rank 0 has computed, and then each sends the other as much at once.
  const auto texts = record(2, [&](MadeTrace& trace, int rank) {
    if (rank == 0) trace.compute(3000);
    trace.call(message(rank, rank == 0), rank == 0 ? 500 : 3500).wait_for(0);
    if (rank == 1) trace.compute(4000);
    trace.batch({message(rank, true), message(rank, false)}, rank == 0 ? 4500 : 500).synchronize().end_step();
  });
  const TrainingStepTimes step = replayed(texts);
  CHECK(step.time.us() == about(27'000, 0.02));
  CHECK(step.workload->calls.back().call.collective == Collective::sendrecv);

  const TraceFolder one_end({texts[1]});
  Case test{frictionless, one_nic, rank_a_node, one_end.as_workload()};
  CHECK(mentions(test.warnings.messages().back(), "lack the other end of 3 messages"));
  CHECK(run_step(test.system, {}, test.warnings).time.us() == about(8000));
}

TEST_CASE("an old trace has its sizes on the host, or keeps its times") {
  const auto texts = record(2, [](MadeTrace& trace, int) {
    trace.old_call("_all_gather_base", R"("Input Dims":[[250000,500]],"Input type":["c10::BFloat16"])", 99)
        .host(1)
        .old_call("all_reduce", "", 777)
        .synchronize()
        .end_step();
  });
  // Each rank's 250 MB cross the NIC in 5 ms.
  const TrainingStepTimes step = replayed(texts);
  CHECK(step.workload->calls.front().call.size == 500'000'000_B);
  CHECK(step.time.us() == about(5777));
}

/// A rank of tensor-parallel pairs, with data parallelism across them.
void two_dimensions(MadeTrace& trace, int rank) {
  const std::string pair = rank < 2 ? "[0, 1]" : "[2, 3]";
  trace.call({.bytes = 1 << 20, .group = "tensor", .ranks = pair}, 100).backward();
  trace.call({.stream = 21, .group = "data", .ranks = rank % 2 == 0 ? "[0, 2]" : "[1, 3]"}, 100)
      .synchronize()
      .end_step();
}

TEST_CASE("some ranks stand for the rest, and a data-parallel group can be resized") {
  const TraceFolder folder(record(1, two_dimensions, 4));
  const auto groups = [&](const std::string& change) {
    return Case{one_nic, folder.as_workload(), change}.scenario.workload->groups;
  };
  CHECK(groups("{}")[0].members == RankSets{{0, 1}, {2, 3}});
  CHECK(groups("{}")[1].members == RankSets{{0, 2}, {1, 3}});
  const std::vector<Group> grown = groups("{topology: {nodes: 3}, workload: {resize: data}}");
  CHECK(grown[0].members == RankSets{{0, 1}, {2, 3}, {4, 5}});
  CHECK(grown[1].members == RankSets{{0, 2, 4}, {1, 3, 5}});
  CHECK(groups("{topology: {nodes: 1}, workload: {resize: data}}")[1].members == RankSets{{0}, {1}});

  expect_input_error([&] { groups("topology: {nodes: 3}"); },
                     {"of 4 ranks and the job has 6", "workload.resize", "'data' (2 ranks)"});
  expect_input_error([&] { groups("{topology: {nodes: 4}, workload: {resize: tensor}}"); },
                     {"forward pass", "compute would change"});
  expect_input_error([&] { groups("workload: {resize: date}"); }, {"found 'date'", "'data'"});
  expect_input_error(
      [&] { groups("{topology: {nodes: 3}, job: {gpus_per_node: 1}, workload: {resize: data}}"); },
      {"do not divide"});
  // Two rings of 4 ranks share each NIC, and each sends 1.5 times its size.
  CHECK(step_of(
            {frictionless, one_nic, folder.as_workload(), "{topology: {nodes: 4}, workload: {resize: data}}"})
            .time.us() == about(30'000));
}

TEST_CASE("a trace alone gives the machine, its size and NCCL's release") {
  const TraceFolder folder(record(
      1, [](MadeTrace& trace, int) { trace.call({.ranks = "[0, 1, ..., 23]"}, 10).end_step(); }, 24));
  const Case test{folder.as_workload()};
  CHECK(test.scenario.cluster.name == "hgx-h100");
  CHECK(test.scenario.nodes() == 3);
  CHECK(test.scenario.workload->groups[0].size() == 24);
  CHECK(to_string(test.scenario.nccl.release.version) == "2.28.9");
  CHECK(Case{folder.as_workload(), "{topology: hgx-a100, job: {gpus_per_node: 4}}"}.scenario.nodes() == 6);
}

TEST_CASE("many sizes of one collective are taken together, and their sum is kept") {
  const TrainingStepTimes step = replayed(record(2, [](MadeTrace& trace, int) {
    for (int i = 0; i < 100; ++i) trace.call({.bytes = 100'000'000 + i * 1'000'000}, 10);
    trace.synchronize().end_step();
  }));
  CHECK(step.workload->calls.size() < 6);
  CHECK(step.time.us() == about(14'950e6 / 50e3));
}

TEST_CASE("a cut-off, mixed or foreign file is refused") {
  const auto program = [](std::int64_t bytes, int first_step) {
    return [=](MadeTrace& trace, int) {
      trace.first_step = first_step;
      trace.call({.bytes = bytes}, 10).end_step();
    };
  };
  const auto good = record(2, program(8, 0));
  const auto refuses = [&](const std::string& second, std::string_view part) {
    expect_input_error([&] { replayed({good[0], second}); }, {"1.pt.trace.json", part});
  };
  refuses(good[1].substr(0, 400), "cut short");
  refuses(good[1].substr(0, 400) + "}}]x" + good[1], "damaged at byte");
  refuses(good[0], "it is of rank 0, as is");
  refuses(record(2, program(8, 5))[1], "'ProfilerStep#5' where");
  refuses(record(2, program(8, 0), 4)[1], "a world size of 4");
  refuses(record(2, program(16, 0))[1], "cannot be paired");
  refuses(record(2, [](MadeTrace& trace, int) { trace.end_step(); })[1], "no GPU activity");
  refuses("topology: hgx-h100", "found a scenario");
  refuses("", "an empty file");
  refuses(R"({"traceEvents":)" + std::string(100, '['), "nesting");
  refuses(R"({"traceEvents":[{"ph":"X","cat":"kernel","ts":"soon"}]})", "no number for `ts`");
  CHECK(replayed({good[0], "\xEF\xBB\xBF" + good[1]}).time == replayed(good).time);
}

}  // namespace
}  // namespace collsim

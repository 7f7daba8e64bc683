#include <fmt/core.h>

#include "model/base/tests/expect_error.hpp"
#include "sim/step/tests/step_case.hpp"

namespace collsim {
namespace {

const std::string four_stages = R"(
topology: {nodes: 4}
workload:
  stages: all
  operations:
    batches:
      repeat: 8
      schedule: 1f1b
      operations:
        ahead:
          operations:
            input: {receive: previous, stream: a}
            forward: {compute: 10ms, after: input}
            output: {send: next, size: 1kB, stream: b, after: forward}
        back:
          operations:
            gradient: {receive: next, stream: c}
            backward: {compute: 20ms, after: gradient}
            result: {send: previous, size: 1kB, stream: d, after: backward}
)";

TEST_CASE("a pipeline with 1f1b has a bubble of one batch for each further stage") {
  const TrainingStepTimes step = step_of({frictionless, one_nic, rank_a_node, four_stages});
  CHECK(step.time.us() == about((8 + 3) * 30'000, 1e-3));
  CHECK(step.timelines.size() == 4);
  CHECK(step.mean.compute.us() == about(8 * 30'000, 1e-3));
  CHECK((step.mean.waiting + step.mean.idle).us() == about(3 * 30'000));
  // Without it, each batch goes there and back before the next.
  CHECK(step_of({frictionless, one_nic, rank_a_node, four_stages,
                 "workload: {operations: {batches: {schedule: in_order}}}"})
            .time.us() == about(8 * 4 * 30'000, 1e-3));
}

TEST_CASE("a message moves once both ends are there, and one that fits its buffers frees the sender") {
  const auto step = [](const std::string& size) {
    return step_of({frictionless, one_nic, rank_a_node, R"(
workload:
  stages: all
  operations:
    pause: {compute: 30ms, stages: 1}
    take: {receive: previous}
    give: {send: next, size: )" + size + R"(}
    go_on: {compute: 50ms, stages: 0}
)"});
  };
  CHECK(step("500MB").time.us() == about(90'000));
  CHECK(step("500MB").timelines[0].waiting.us() == about(30'000));
  CHECK(step("100kB").time.us() == about(50'000));
}

TEST_CASE("messages on one connection take turns, however early their sender is") {
  // Over NVLink, an early sender's bytes wait in the receiver's memory, but only one buffer of them.
  const auto time = [](int messages) {
    return step_of({"{topology: hgx-h100, job: {gpus_per_node: 2}}", fmt::format(R"(
workload:
  stages: all
  operations:
    pause: {{compute: 1ms, stages: 1}}
    take: {{receive: previous, repeat: {0}}}
    give: {{send: next, size: 4MB, repeat: {0}}}
)",
                                                                                 messages)})
        .time;
  };
  CHECK(Bytes(100 * 4'000'000) / (time(200) - time(100)) < 450_GBps);
}

TEST_CASE("each stage has its own collectives, and ranks that differ have their own streams") {
  // The second stage computes for 4 ms more before its all-reduce of 10, and the first does not wait for it.
  const TrainingStepTimes step = step_of({frictionless, one_nic, rank_a_node, R"(
topology: {nodes: 4}
workload:
  groups: {data: 2, pipeline: {stride: data}}
  stages: pipeline
  operations:
    loss: {compute: 4ms, stages: 1}
    gradients: {collective: all_reduce, size: 500MB, group: data}
)"});
  CHECK(step.tasks[0].end.us() == about(10'000));
  CHECK(step.time.us() == about(14'000));
}

TEST_CASE("channels take SMs from the compute beside them, for as long as they run") {
  // 12 channels leave 120 of 132 SMs for the call's 10 ms, in which 9.09 ms of the compute are done.
  const std::string beside = R"(
nccl: {env: {NCCL_MIN_NCHANNELS: 12, NCCL_MAX_NCHANNELS: 12}}
workload:
  operations:
    bucket: {collective: all_reduce, size: 500MB, stream: side}
    backward: {compute: 20ms}
)";
  CHECK(step_of({frictionless, one_nic, rank_a_node, beside, "costs: {overlap: {sms_per_channel: 1}}"})
            .time.us() == about(20'909, 1e-3));
  // The call copies 750 MB in 10 ms, which is a tenth of the memory's rate.
  CHECK(step_of({frictionless, one_nic, rank_a_node, beside,
                 "costs: {overlap: {memory_bound: 1}, gpu: {hopper: {memory_copy: 750GB/s}}}"})
            .time.us() == about(20'909, 2e-3));
}

TEST_CASE("compute slows a call that its SMs pace") {
  const auto call_time = [](const std::string& compute) {
    return step_of({"{topology: hgx-h100, costs: {overlap: {channel_slowdown: 0.5}}, nccl: {env: "
                    "{NCCL_MAX_NCHANNELS: 2, NCCL_ALGO: Ring}}}",
                    "workload: {operations: {a: {collective: all_reduce, size: 64MB, stream: side}, b: "
                    "{compute: " +
                        compute + "}}}"})
        .runs[0]
        .mean;
  };
  CHECK(ratio(call_time("100ms"), call_time("0ms")) == about(1.5, 0.05));
}

TEST_CASE("a pipeline that cannot run is refused") {
  const auto refuses = [](const std::string& operations, std::string_view part,
                          const std::string& stages = "stages: all, ") {
    expect_input_error(
        [&] {
          step_of({one_nic, rank_a_node, "workload: {" + stages + "operations: {" + operations + "}}"});
        },
        {part});
  };
  refuses("a: {send: next, size: 8}", "needs `workload.stages`", "");
  refuses("a: {send: next, size: 8}", "stage 0 sends 1 messages to stage 1, which receives 0");
  refuses("a: {receive: next, size: 8}", "size");
  refuses("a: {send: next, compute: 1us}", "either this or `send`");
  refuses("a: {compute: 1us, stages: 2}", "stage");
  refuses("a: {collective: all_reduce, size: 8, stages: 0}", "would never make the call");
  refuses("a: {schedule: 1f1b, operations: {b: {compute: 1us}}}", "two entries");
  refuses(
      "a: {send: next, size: 1GB}, b: {send: previous, size: 1GB}, c: {receive: next}, d: {receive: "
      "previous}",
      "for ever: a on rank 0 waits for d on rank 1");
}

}  // namespace
}  // namespace collsim

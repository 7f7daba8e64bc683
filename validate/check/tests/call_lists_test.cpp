// A flight recorder's dumps and NCCL's logs of calls, as a workload and in `sim check`.

#include <functional>

#include "model/base/input_file.hpp"
#include "model/scenario/trace/recording.hpp"
#include "validate/check/tests/checked_traces.hpp"
#include "validate/check/tests/made_call_lists.hpp"

namespace collsim::check {
namespace {

constexpr std::int64_t bucket_bytes = 1 << 28;
const std::string on_h100 = "--topology hgx-h100 --verdict-only";

/// Four ranks make three all-reduces, and then what `ending` adds.
std::vector<std::string> made_dumps(double us, const std::function<void(MadeDump&, int rank)>& ending = {}) {
  std::vector<std::string> files;
  for (int rank = 0; rank < 4; ++rank) {
    MadeDump dump(4);
    // All but one rank have waited.
    for (int call = 0; call < 3; ++call) dump.call("all_reduce", bucket_bytes, rank == call ? us : 10 * us);
    if (ending) ending(dump, rank);
    files.push_back(dump.json());
  }
  return files;
}

std::string sample_text(const std::string& name) {
  return read_input_file("tools/cli/tests/samples/" + name, {});
}

TEST_CASE("call lists: a log gives each call's size as nccl-tests prints it, and its communicator's ranks") {
  const Recording log = read_recording({sample_text("calls.log")});
  REQUIRE(log.ranks.size() == 4);
  CHECK(log.world_size == 4);
  const RankRecord& third = log.ranks[2];
  const RecordedCall& gather = third.activities.at(2).calls.at(0);
  CHECK(gather.collective == Collective::all_gather);
  CHECK(gather.size == 16_KiB);  // 4,096 of bfloat16 from each of 2 ranks
  CHECK(third.groups.at(gather.group.value()).ranks == std::vector{0, 2});
  CHECK(log.ranks[0].activities.at(3).calls.at(0).peer == 2);  // the second of that communicator
  CHECK(log.unmet.empty());
  // Its two hosts have two ranks each, though one node could hold all.
  CHECK(mentions(sim("run --topology hgx-h100 tools/cli/tests/samples/calls.log").out, "2 nodes x 2 GPUs"));
}

TEST_CASE("call lists: a dump gives its groups and batches, and runs as a workload") {
  const Recording dump = read_recording({sample_text("flight-recorder.json")});
  const RankRecord& rank = dump.ranks.at(0);
  CHECK(dump.world_size == 4);
  const RecordedCall& gather = rank.activities.at(2).calls.at(0);
  CHECK(gather.size == 8_KiB);
  CHECK(rank.groups.at(gather.group.value()).description == "mesh_tp");
  CHECK(rank.activities.at(3).calls.size() == 2);

  const Scratch scratch;
  const std::string path = scratch.write("rank0.json", made_dumps(0)[0]);
  const double step = sim_json("run --topology hgx-h100 --nccl 2.28.9 " + path)["workload"]["time_us"];
  CHECK(step == doctest::Approx(3 * time_of_lone_call(bucket_bytes, "--gpus-per-node 4")).epsilon(0.01));
  expect_refusal("run " + path, "give the machine with --topology");
}

TEST_CASE("call lists: lines that ranks have written over each other make no new rank and no hang") {
  std::string log;
  for (int call = 0; call < 4; ++call) {
    const std::string whole = logged_all_reduce(0, 2, call, 1024 << call);
    log += call == 1 ? whole.substr(0, whole.find(']', whole.find("nranks"))) : whole;
    log += logged_all_reduce(1, 2, call, 1024 << call);
  }
  const Recording read = read_recording({log});
  REQUIRE(read.ranks.size() == 1);
  CHECK(read.ranks[0].totals.nccl_kernels == 4);
  CHECK(read.world_size == 2);
  CHECK(CheckedTraces({log}, on_h100).suspects().empty());
}

TEST_CASE("call lists: cut, mixed and pickled files are refused") {
  const Scratch scratch;
  const std::string dump = made_dumps(0)[0];
  expect_refusal("check " + scratch.write("cut.json", dump.substr(0, dump.size() / 2)), "cut");
  expect_refusal("check tools/cli/tests/samples/calls.log " + scratch.write("rank0.json", dump),
                 "another kind");
  expect_refusal("run " + scratch.write("dump_0", "\x80\x02}(entries profiling_name"), "pickle");
}

TEST_CASE("call lists: durations are judged by their least, once the machine is known") {
  const double time = time_of_lone_call(bucket_bytes, "--gpus-per-node 4");
  CHECK(CheckedTraces(made_dumps(time), on_h100).status == 0);
  CHECK(CheckedTraces(made_dumps(4 * time), on_h100).run()["verdict"] == "slow");
  const CheckedTraces unplaced(made_dumps(4 * time));
  CHECK(unplaced.status == 4);
  CHECK(unplaced.says("summary", "give --topology"));
}

TEST_CASE("call lists: without durations there is the mix, its expected times and a test of it") {
  const CheckedTraces checked(made_dumps(0), on_h100 + " --nccl 2.28.9 --launcher mpirun");
  CHECK(checked.status == 4);
  CHECK(checked.says("summary", "TORCH_NCCL_ENABLE_TIMING"));
  CHECK(checked.kind()["count"] == 3);
  CHECK(checked.kind()["measured_us"].is_null());
  CHECK(checked.kind()["predicted_us"].get<double>() ==
        doctest::Approx(time_of_lone_call(bucket_bytes, "--gpus-per-node 4")).epsilon(0.01));
  CHECK(checked.says("next_tests", "mpirun -np 4 -N 4"));
  CHECK(checked.says("next_tests", "all_reduce_perf -b 256M -e 256M"));
}

TEST_CASE("call lists: a hang is blamed on the rank that the others wait for") {
  const auto checked = [](const std::function<void(MadeDump&, int)>& ending) {
    return CheckedTraces(made_dumps(0, ending), on_h100);
  };
  const CheckedTraces absent = checked([](MadeDump& dump, int rank) {
    if (rank != 1) dump.stuck_in("all_reduce", 1024);
  });
  CHECK(absent.status == 3);
  CHECK(absent.suspects() == "1 ");
  CHECK(absent.json["counts"]["failed"] == 1);

  // Rank 2 is absent too, but only because it waits for a message from rank 3.
  CHECK(checked([](MadeDump& dump, int rank) {
          if (rank < 2) dump.stuck_in("all_reduce", 1024);
          if (rank == 2) dump.stuck_in("recv 2<-3", 1024);
        }).suspects() == "3 ");

  const CheckedTraces other_size =
      checked([](MadeDump& dump, int rank) { dump.stuck_in("all_reduce", rank == 0 ? 2048 : 1024); });
  CHECK(other_size.suspects() == "0 ");
  CHECK(other_size.says("suspects", "another in its place"));

  const CheckedTraces other_group =
      checked([](MadeDump& dump, int rank) { dump.stuck_in("all_reduce", 1024, rank == 3 ? 1 : 0); });
  CHECK(other_group.suspects() == "3 ");
  CHECK(other_group.says("suspects", "disagree"));

  // A call that has ended had all its ranks, so rank 1's dump is only older.
  CHECK(checked([](MadeDump& dump, int rank) {
          if (rank != 1) dump.call("all_reduce", 1024);
        })
            .suspects()
            .empty());
}

TEST_CASE(
    "call lists: a call that has ended nowhere is not normal, and a lone rank with no dump is its suspect") {
  std::vector<std::string> dumps = made_dumps(time_of_lone_call(bucket_bytes, "--gpus-per-node 4"),
                                              [](MadeDump& dump, int) { dump.stuck_in("all_reduce", 1024); });
  const CheckedTraces all(dumps, on_h100);
  CHECK(all.status == 4);
  CHECK(all.says("summary", "has not ended"));
  dumps.pop_back();
  CHECK(CheckedTraces(dumps, on_h100).suspects() == "3 ");
  dumps.pop_back();
  CHECK(CheckedTraces(dumps, on_h100).suspects().empty());
}

TEST_CASE("call lists: a log that ends before the others is a suspect, but no proof") {
  std::vector<std::string> logs(3);
  for (int rank = 0; rank < 3; ++rank) {
    for (int call = 0; call < (rank == 2 ? 4 : 5); ++call) logs[rank] += logged_all_reduce(rank, 3, 0, 1024);
  }
  const CheckedTraces checked(logs, on_h100);
  CHECK(checked.suspects() == "2 ");
  CHECK(checked.says("summary", "may hang"));
  CHECK(checked.json["counts"]["failed"] == 0);
}

}  // namespace
}  // namespace collsim::check

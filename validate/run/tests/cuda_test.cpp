#include <doctest/doctest.h>

#include <map>
#include <set>

#include "sim/experiment/experiment.hpp"
#include "sim/timing/system.hpp"
#include "validate/run/cuda/peer_process.hpp"
#include "validate/run/cuda/scenarios.hpp"
#include "validate/run/cuda/staging.hpp"
#include "validate/run/cuda/step_tables.hpp"
#include "validate/run/cuda/validate_kernels.hpp"

namespace collsim::run {
namespace {

std::unique_ptr<Schedule> schedule_for(const PipelineSetting& setting, Bytes size) {
  Warnings warnings;
  const Experiment experiment(pipeline_scenario(setting, 90, 400_GBps), warnings);
  const System& system = experiment.system();
  const Call call{setting.collective, size};
  return make_schedule(system.layout(), call, system.plan().choose(call));
}

/// Executes the tables as the kernel does, with one number for each 16 B of memory.
class Interpreter {
 public:
  explicit Interpreter(const Schedule& schedule) : tables_(flatten(schedule)) {
    for (int rank = 0; rank < schedule.ranks(); ++rank) {
      const Span in = input_span(schedule.call(), schedule.ranks(), rank);
      Rank& memory = ranks_.emplace_back();
      for (Bytes at; at < in.size; at += 16_B) memory.input.push_back(value(rank, (in.offset + at).count()));
      memory.output.resize(output_span(schedule.call(), schedule.ranks(), rank).bytes() / 16_B);
      memory.mailbox.resize(tables_.mailboxes[rank] / 16_B);
    }
    while (advance_lanes()) {
    }
  }

  bool holds(int rank, const Stretch& stretch) const {
    const cuda::Pattern& pattern = stretch.pattern;
    for (Bytes at; at < stretch.size; at += 16_B) {
      std::uint64_t sum = 0;
      for (int i = 0; i < pattern.ranks; ++i)
        sum += value(pattern.first_rank + i, pattern.address + at.count());
      if (ranks_[rank].output.at((stretch.offset + at) / 16_B) != sum) return false;
    }
    return true;
  }

 private:
  struct Rank {
    std::vector<std::uint64_t> input, output, mailbox;
  };

  static std::uint64_t value(int rank, std::uint64_t address) { return (address + 1) << rank; }
  std::uint64_t& mail(std::uint32_t rank, std::uint64_t offset) {
    return ranks_[rank].mailbox.at(offset / 16);
  }

  bool advance_lanes() {
    bool moved = false;
    const std::size_t block_rows = std::size_t{cuda::block_warps} * tables_.batches;
    std::map<std::size_t, std::size_t> unfinished;  // the first such batch of each block
    for (std::size_t index = 0; index < tables_.lanes.size(); ++index) {
      const cuda::LaneRow& lane = tables_.lanes[index];
      const std::size_t batch = index % block_rows / cuda::block_warps;
      const auto earlier = unfinished.find(index / block_rows);
      if (lane.first_warp != index % cuda::block_warps ||
          (earlier != unfinished.end() && earlier->second < batch))
        continue;
      std::uint32_t& done = steps_done_[index];
      for (; done < lane.steps && try_step(lane, tables_.steps[lane.first_step + done]); ++done) moved = true;
      if (done < lane.steps) unfinished.try_emplace(index / block_rows, batch);
    }
    return moved;
  }

  bool try_step(const cuda::LaneRow& lane, const cuda::StepRow& step) {
    const cuda::PortRow& in = lane.in;
    const cuda::PortRow& out = lane.out;
    if (step.receives && mail(lane.rank, in.posted) == mail(in.peer, in.freed)) return false;
    if (step.sends && mail(out.peer, out.posted) == mail(lane.rank, out.freed) + out.window) return false;
    const std::uint64_t from =
        step.receives ? in.slots + mail(in.peer, in.freed)++ % in.window * in.slot_bytes : 0;
    const std::uint64_t to =
        step.sends ? out.slots + mail(out.peer, out.posted)++ % out.window * out.slot_bytes : 0;
    const std::uint64_t spread = lane.low_latency ? 2 : 1;
    Rank& own = ranks_[lane.rank];
    for (std::uint64_t at = 0; at < step.bytes; at += 16) {
      const std::uint64_t sum = (step.receives ? mail(lane.rank, from + at * spread) : 0) +
                                (step.reads_input ? own.input.at((step.input_offset + at) / 16) : 0);
      if (step.sends) mail(out.peer, to + at * spread) = sum;
      if (step.writes_output) own.output.at((step.output_offset + at) / 16) = sum;
    }
    return true;
  }

  StepTables tables_;
  std::vector<Rank> ranks_;
  std::map<std::size_t, std::uint32_t> steps_done_;
};

TEST_CASE("ranks on one GPU share its memory with their buffers") {
  // Each of two ranks moves 2 of buffers and twice the 1 that it sends: 1 of 8 in all. An all-to-all sends
  // 0.5 of 6.
  const auto gigabytes = [](Collective collective, Algorithm algorithm) {
    return share_of_memory({collective, algorithm, Protocol::simple, 2, 1}, 2400_GBps).gigabytes();
  };
  CHECK(gigabytes(Collective::all_reduce, Algorithm::ring) == doctest::Approx(300));
  CHECK(gigabytes(Collective::alltoall, Algorithm::p2p) == doctest::Approx(200));
}

TEST_CASE("the step tables of each pipeline compute its collective") {
  using enum Collective;
  for (const Protocol protocol : {Protocol::ll, Protocol::simple}) {
    for (const PipelineSetting& setting : {PipelineSetting{all_reduce, Algorithm::ring, protocol, 3, 2},
                                           {all_gather, Algorithm::ring, protocol, 4, 1},
                                           {reduce_scatter, Algorithm::ring, protocol, 2, 4},
                                           {all_reduce, Algorithm::tree, protocol, 4, 2},
                                           {alltoall, Algorithm::p2p, protocol, 4, 8},
                                           {alltoall, Algorithm::p2p, protocol, 16, 1}}) {
      for (const Bytes size : {4_KiB, 1_MiB}) {
        INFO(name(setting.algorithm), " ", name(setting.collective), " ", name(protocol), " ", size.count());
        const auto schedule = schedule_for(setting, size);
        CHECK(schedule->choice().algorithm == setting.algorithm);
        CHECK(schedule->choice().protocol == protocol);
        const Interpreter ran(*schedule);
        for (int rank = 0; rank < setting.ranks; ++rank) {
          Bytes checked;
          for (const Stretch& stretch : expected_output(schedule->call(), setting.ranks, rank)) {
            CHECK(ran.holds(rank, stretch));
            checked += stretch.size;
          }
          CHECK(checked == output_span(schedule->call(), setting.ranks, rank).bytes());
        }
      }
    }
  }
}

TEST_CASE("a tree's two lanes share a block as they do in the model") {
  const StepTables tables =
      flatten(*schedule_for({Collective::all_reduce, Algorithm::tree, Protocol::simple, 2, 1}, 1_MiB));
  CHECK(tables.first_blocks == std::vector{0, 1, 2});
  // The root has all 20 warps. The leaf has 12 for the way up and 8 for the way down, with a barrier each.
  std::map<std::pair<int, int>, int> rows;  // by warps and barrier
  for (const cuda::LaneRow& row : tables.lanes) ++rows[{row.warps, row.barrier}];
  CHECK(rows == std::map<std::pair<int, int>, int>{{{20, 1}, 20}, {{12, 1}, 12}, {{8, 2}, 8}});
}

TEST_CASE("flattening refuses what the kernel cannot run") {
  PipelineSetting setting{Collective::all_reduce, Algorithm::ring, Protocol::simple, 2, 1};
  CHECK_THROWS_WITH(flatten(*schedule_for(setting, 4_B)), doctest::Contains("16 B"));
  setting.protocol = Protocol::ll128;
  CHECK_THROWS_WITH(flatten(*schedule_for(setting, 1_MiB)), doctest::Contains("LL or the Simple"));
}

TEST_CASE("with no GPU every kernel is skipped, with the reason" * doctest::skip(!why_no_gpu())) {
  std::set<std::string> names;
  validate_kernels({}, {[](const std::string&, const std::string&) { FAIL("there is no hardware to name"); },
                        [&](const logs::MeasuredCase& skipped) {
                          CHECK(skipped.status == logs::CaseStatus::skipped);
                          CHECK(skipped.note == why_no_gpu());
                          CHECK_FALSE(skipped.measured);
                          names.insert(skipped.name);
                        }});
  // 7 probes, a device copy, 5 all-to-alls and their fastest, and 5 pipelines.
  CHECK(names.size() == 19);
  CHECK_THROWS_AS(DeviceBuffer(1_KiB), std::runtime_error);
}

TEST_CASE("a second process that ends is noticed at once") {
  // A copy of this test program, which only prints its version.
  const PeerProcess peer({"--version"}, "COLLSIM_TEST=1");
  char reply = 0;
  CHECK_FALSE(peer.line().receive(&reply, 1));
  CHECK_THROWS_AS(peer.line().send(&reply, 1), PeerLost);
}

}  // namespace
}  // namespace collsim::run

#include "sim/reduce/schedules.hpp"

#include <fmt/core.h>

#include "sim/reduce/repetition.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {
namespace {

/// A ring in which every rank skips steps in the middle of each lap, and so runs those of a shorter ring.
class CutRing final : public Schedule {
 public:
  CutRing(const Problem& ring, int length)
      : Schedule(ring.call, ring.choice, ring.layout.ranks()),
        steps_(make_schedule(ring.layout, ring.call, ring.choice, no_ranks_)) {
    std::vector<Lane>& lanes = take_lanes(std::move(*make_schedule(ring.layout, ring.call, ring.choice)));
    // A round passes chunks on for one or two laps, and then takes the last chunk.
    const int laps = call().collective == Collective::all_reduce ? 2 : 1;
    const auto full_round = static_cast<std::int64_t>(ring.outline().steps_a_round);
    const std::int64_t slices = full_round / (laps * (ranks() - 1) + 1);
    const std::int64_t lap = slices * (length - 1);
    const std::int64_t skipped = slices * (ranks() - length);
    const std::int64_t cut_round = laps * lap + slices;
    for (Lane& lane : lanes) {
      lane.steps = lane.steps / full_round * cut_round;
      for (std::int64_t index = std::ssize(kept_); index < lane.steps; ++index)
        kept_.push_back(index + (index / cut_round * laps + index % cut_round / lap) * skipped);
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override { return steps_->step(lane, kept_[index]); }

 private:
  struct NoRanks final : RankSelection {
    bool has(int /*rank*/) const override { return false; }
  };

  NoRanks no_ranks_;
  std::unique_ptr<Schedule> steps_;  // of the whole ring, without lanes of its own
  std::vector<std::int64_t> kept_;   // indices into those
};

}  // namespace

const Schedule& Schedules::add(const Problem& problem) {
  const Folding& folding = foldings_.emplace_back(problem.folding);
  lanes_ += folding.count_ranks(problem.layout.ranks()) * problem.outline().lanes_a_rank;
  if (lanes_ > lane_limit()) {
    const std::string obstacle = find_repetition(system_).obstacle;
    const std::string memory = describe_lane_limit();
    const std::string why = fmt::format(
        "{} on {} ranks has {} concurrent sends and receives to simulate, past the limit of {}{}{}",
        name(problem.call.collective), system_.layout().ranks(), lanes_, lane_limit(), memory,
        obstacle.empty() ? "" : "; with " + obstacle + ", no node can stand for the others");
    if (!memory.empty()) throw LacksMemory(why);
    throw CannotRun(why);
  }
  if (const std::optional<int>& length = folding.ring_length())
    return *schedules_.emplace_back(std::make_unique<CutRing>(problem, *length));
  return *schedules_.emplace_back(make_schedule(problem.layout, problem.call, problem.choice, folding));
}

}  // namespace collsim::inline reduce

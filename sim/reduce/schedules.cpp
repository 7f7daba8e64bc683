#include "sim/reduce/schedules.hpp"

#include <fmt/core.h>

#include "sim/reduce/repetition.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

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
  return *schedules_.emplace_back(make_schedule(problem.layout, problem.call, problem.choice, folding));
}

}  // namespace collsim::inline reduce

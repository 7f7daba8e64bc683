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

Timing simulate_problem(const System& system, const Problem& problem, const SimulationOptions& options,
                        bool own_choices) {
  // Communicators that follow the first one's choice have a limit on their memory apart from its own.
  Schedules own(system);
  Schedules followers(system);
  std::vector<const Schedule*> schedules{&own.add(problem)};
  for (std::size_t i = 1; i < system.communicators(); ++i) {
    const System communicator = system.communicator(i);
    Problem other{communicator.layout(), problem.call, problem.choice, problem.folding};
    if (own_choices) {
      other.choice = communicator.plan().choose(problem.call, options.stop());
    } else if (other.layout.ranks() != problem.layout.ranks()) {
      other.layout.machines = problem.layout.ranks() / other.layout.ranks_per_machine();
    }
    schedules.push_back(&(own_choices ? own : followers).add(other));
  }
  return simulate(system, schedules, problem.folding, options);
}

}  // namespace collsim::inline reduce

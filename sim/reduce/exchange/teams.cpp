#include "sim/reduce/exchange/teams.hpp"

namespace collsim::inline reduce {

int Teams::size_for(const Problem& problem, const P2pOrder& order) {
  const int size = order.group_size();
  const bool fills_batches = size % p2p_rounds_per_batch == 0 || p2p_rounds_per_batch % size == 0;
  return is_between_all_pairs(problem.call) && fills_batches && problem.layout.nodes() > 1 ? size : 1;
}

Teams::Teams(const Problem& problem, const ExchangeScope& scope)
    : order_(problem.layout),
      size_(scope.in_teams ? size_for(problem, order_) : 1),
      count_(problem.layout.ranks() / size_),
      simulated_(count_) {
  const std::optional<MachineWindow>& window = scope.window;
  if (!window) return;
  const auto first_team = [&](int machine) {
    const MachineRun run = problem.layout.run_at(&MachineRun::first_machine, machine);
    return (run.first_rank + (machine - run.first_machine) * run.ranks_each) / size_;
  };
  first_ = first_team(window->first);
  simulated_ = first_team(window->first + window->count) - first_;
}

}  // namespace collsim::inline reduce

#include "sim/reduce/exchange/party.hpp"

#include <utility>

namespace collsim::inline reduce {

Party::Party(const System& communicator, Problem of, const ExchangeScope& scope, std::optional<int> sampled)
    : system(communicator),
      problem(std::move(of)),
      teams(problem, scope),
      batches(problem, teams, sampled),
      cargoes(system, problem, teams, batches) {
  for (int team = 0; team < teams.count(); ++team) {
    for (int member = 0; member < teams.size(); ++member)
      gpus.push_back({cargoes.machine_of(team), system.plan().gpu_of(teams.rank(team, member))});
  }
}

const GpuCosts& Party::gpu_costs(int team) const {
  const Place gpu = gpus[static_cast<std::size_t>(team) * teams.size()];
  return system.costs().gpu(
      system.cluster().machine_at(gpu.machine).devices[gpu.device].as<Gpu>().compute_capability);
}

std::vector<Time> Party::launch_costs() const {
  const int first = teams.first_simulated();
  std::vector<Time> costs(batches.posts().size());
  for (int team = 0; team < teams.simulated(); ++team) {
    for (int member = 0; member < teams.size(); ++member) {
      costs[teams.simulated_rank(team, member)] =
          launch_cost(system, problem.call.collective, gpu_costs(first + team),
                      batches.posts()[team * teams.size() + member]);
    }
  }
  return costs;
}

}  // namespace collsim::inline reduce

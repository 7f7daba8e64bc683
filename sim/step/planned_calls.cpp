#include "sim/step/planned_calls.hpp"

#include <algorithm>

#include "model/scenario/workload/workload.hpp"
#include "sim/reduce/fastest.hpp"

namespace collsim::inline step {

PlannedCalls::PlannedCalls(const Scenario& scenario, const SimulationOptions& options, Warnings& warnings) {
  const Workload& workload = *scenario.workload;
  for (const WorkloadCall& made : workload.calls) {
    const CommunicatorGroup& group =
        groups_
            .try_emplace(made.group, scenario, workload.groups[made.group].members, made.group, fastest_on,
                         warnings)
            .first->second;
    try {
      calls_.push_back({&group, made.call, group.subset(0)->plan.choose(made.call, options.stop())});
    } catch (const CannotRun& error) {
      const auto operation =
          std::ranges::find(workload.operations, static_cast<int>(calls_.size()), &Operation::call);
      throw CannotRun(operation != workload.operations.end() ? operation->where : Location(), error.what());
    }
  }
}

}  // namespace collsim::inline step

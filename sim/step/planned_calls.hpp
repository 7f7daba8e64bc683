#pragma once

#include <map>
#include <vector>

#include "sim/reduce/choose.hpp"

namespace collsim::inline step {

/// A workload's calls, each with NCCL's choice on its group's communicators.
class PlannedCalls {
 public:
  /// Throws CannotRun for a call that NCCL would refuse.
  PlannedCalls(const Scenario& scenario, const SimulationOptions& options, Warnings& warnings);

  /// In the workload's order.
  const std::vector<GroupCall>& calls() const { return calls_; }

 private:
  std::map<int, CommunicatorGroup> groups_;
  std::vector<GroupCall> calls_;
};

}  // namespace collsim::inline step

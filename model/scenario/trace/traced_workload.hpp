#pragma once

#include "model/base/value.hpp"
#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {

struct Scenario;

/// The recorded steps, on the ranks of a scenario that has its cluster, job and costs. `keys` is its
/// `workload`.
Workload traced_workload(const std::shared_ptr<const Recording>& recording, const Value& keys,
                         const Scenario& scenario, Warnings& warnings);

}  // namespace collsim::inline scenario

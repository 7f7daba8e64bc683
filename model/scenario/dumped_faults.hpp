#pragma once

#include "model/scenario/faults.hpp"

namespace collsim::inline scenario {

/// A document's own `faults`, and after them the defects of the fabric's dump, but for those of nodes that
/// the job does not use.
std::vector<Fault> read_all_faults(const Value& document, const Scenario& scenario);
/// Null for a fault that the scenario states itself.
const FabricDefect* defect_behind(const Fault& fault, const Scenario& scenario);

}  // namespace collsim::inline scenario

#pragma once

#include <optional>
#include <string>

#include "model/schedule/schedule.hpp"

namespace collsim::inline schedule {

/// Runs a schedule on symbols, within its windows and batches. Returns the first fault: a deadlock, a message
/// that is missing or left over, or an output byte that is not the sum of exactly the right ranks' inputs,
/// once each.
std::optional<std::string> find_data_flow_fault(const Schedule& schedule);

}  // namespace collsim::inline schedule

#pragma once

#include <vector>

#include "validate/check/fleet/parts.hpp"

namespace collsim::check {

/// A fault that the runs show.
struct Blame {
  std::vector<Part> parts;        // Any one of them would explain the runs.
  std::vector<std::size_t> runs;  // that it explains
};

/// The fewest faults that explain the runs that lag or failed, those with the most evidence first.
std::vector<Blame> assign_blame(const Fleet& fleet);

}  // namespace collsim::check

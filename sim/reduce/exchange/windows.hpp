// Which machines can stand for all in an exchange, where each sends as much to every other.

#pragma once

#include <vector>

#include "sim/reduce/exchange/scope.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

bool is_hashed(const System& system);
/// Whether a fault is on any link of these machines, or of the switches above them.
bool is_damaged(const System& system, MachineWindow window);

/// Whether all communicators have the same machines, and there are several.
bool has_windows(const System& system);
bool machines_are_alike(const System& system);
/// Whether, but for faults, each machine has an even share of any links between switches.
bool shares_links_evenly(const System& system);

/// Windows of at least `width` machines, one for each mix of machines and damage that the job has. Each has
/// whole leaves or pods, so that its links carry their true load. None if they would save little.
std::vector<MachineWindow> find_windows(const System& system, int width);

}  // namespace collsim::inline reduce

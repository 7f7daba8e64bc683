#pragma once

#include <string>

#include "model/base/value.hpp"

namespace collsim::run {

/// The cores that this process may run on.
int usable_cores();
/// As /proc/cpuinfo names it; empty if it does not.
std::string cpu_name();

/// A scenario's `topology` for ranks that share this machine's cores and talk over its loopback interface.
Value loopback_topology(int ranks, int cores);

}  // namespace collsim::run

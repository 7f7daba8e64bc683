#pragma once

#include <string>
#include <vector>

#include "model/base/value.hpp"

namespace collsim::run {

/// The cores that this process may run on.
std::vector<int> allowed_cores();
int usable_cores();
std::string host_name();
/// The same in every container and namespace of a machine.
std::string machine_id();
/// As /proc/cpuinfo names it; empty if it does not.
std::string cpu_name();

/// A scenario's `topology` for ranks that share this machine's cores and talk over its loopback interface.
Value loopback_topology(int ranks, int cores);

}  // namespace collsim::run

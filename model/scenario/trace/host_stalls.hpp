#pragma once

#include "model/scenario/trace/launches.hpp"

namespace collsim::inline scenario {

/// The time that is not the host's own: the profiler held it up, or CUDA did because its queue was full.
Coverage find_host_stalls(const ProfileEvents& events, const Launches& launches);

}  // namespace collsim::inline scenario

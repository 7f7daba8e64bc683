#pragma once

#include "model/scenario/trace/record.hpp"
#include "validate/check/fleet/findings.hpp"

namespace collsim::check {

/// Blames the ranks that never made a call in which others wait, unless they wait for someone themselves. It
/// adds a run for that call, which has failed if the files say that it is unfinished.
void find_hangs(const Recording& recording, Findings& findings);

}  // namespace collsim::check

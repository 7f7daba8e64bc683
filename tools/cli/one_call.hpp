#pragma once

#include "sim/record/record.hpp"
#include "tools/cli/command.hpp"

// For the commands that look at one of a scenario's calls in detail.

namespace collsim {

/// The first collective, at the size that `flag` gives, or else at its largest.
Call call_in_focus(const Invocation& invocation, Value document, const std::string& flag);

Flag trace_flag();
/// Writes the file that --trace names, and says what it shows.
void write_trace(Invocation& invocation, const CallResult& result, const Timeline& timeline);

}  // namespace collsim

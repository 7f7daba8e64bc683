#pragma once

#include "tools/cli/command.hpp"
#include "tools/report/trace_file.hpp"

// For the commands that look at one of a scenario's calls in detail.

namespace collsim::cli {

/// The first collective, at the size that `flag` gives, or else at its largest.
Call call_in_focus(const Invocation& invocation, Value document, const std::string& flag);

Flag trace_flag();
/// Writes the file that --trace names, and says what it shows.
void write_trace(Invocation& invocation, const report::TraceFile& trace);

}  // namespace collsim::cli

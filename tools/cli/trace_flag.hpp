#pragma once

#include "tools/cli/command.hpp"
#include "tools/report/trace_file.hpp"

namespace collsim::cli {

Flag trace_flag();
/// Writes the file that --trace names, and says what it shows.
void write_trace(Invocation& invocation, const report::TraceFile& trace);

}  // namespace collsim::cli

#pragma once

#include "tools/report/launch.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

// Each takes the findings of a job's traces.

/// On one screen, unless all of it is asked for.
std::string traces_text(const check::Findings& findings, Launcher launcher, bool all);
/// The `trace` of the JSON document. Its `calls` are also the records.
Json traces_json(const check::TraceFindings& trace);

}  // namespace collsim::report

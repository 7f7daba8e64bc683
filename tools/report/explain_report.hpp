#pragma once

#include "sim/study/explain/explain.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

Report report_explanation(const System& system, const Explanation& explanation);

// For its two files.

std::string explanation_to_text(const System& system, const Explanation& explanation);
/// "--set topology.network.gdr=true", ready for a shell.
std::string flags_of(const Remedy& change);
/// "export NCCL_BUFFSIZE=8388608", for the edits that are variables.
std::string exports_of(const Remedy& change);
Time time_in(const Timing& timing, TimeUse use);

}  // namespace collsim::report

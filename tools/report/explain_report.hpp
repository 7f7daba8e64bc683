#pragma once

#include "sim/study/explain/explain.hpp"
#include "sim/study/gain_range.hpp"
#include "tools/report/report.hpp"

// What the files that report an explanation share.

namespace collsim::report {

std::string explanation_to_text(const System& system, const Explanation& explanation);
/// The sections on rings, trees and the hops of the algorithm that runs.
std::string describe_routes(const System& system, const Routes& routes, Algorithm algorithm);
Json routes_to_json(const Routes& routes);
/// "--set topology.network.gdr=true", ready for a shell.
std::string flags_of(const Remedy& change);
/// "export NCCL_BUFFSIZE=8388608", for the edits that are variables.
std::string exports_of(const Remedy& change);
Time time_in(const Timing& timing, TimeUse use);

GainRange gain_range(const Explanation& explanation, const Remedy& change);

}  // namespace collsim::report

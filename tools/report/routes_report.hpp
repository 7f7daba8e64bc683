#pragma once

#include <string>

#include "sim/study/explain/routes.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

/// The sections of `sim explain` on rings, trees and the hops of the algorithm that runs.
std::string describe_routes(const System& system, const Routes& routes, Algorithm algorithm);
Json routes_to_json(const Routes& routes);

}  // namespace collsim::report

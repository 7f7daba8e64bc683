#pragma once

#include "model/topology/cluster.hpp"
#include "tools/report/report.hpp"

namespace collsim {

Report report_topology(const Cluster& cluster);
Report report_presets();

}  // namespace collsim

#pragma once

#include "model/hardware/inspection.hpp"
#include "model/hardware/switch_ports.hpp"
#include "tools/report/report.hpp"

namespace collsim::report {

/// Lines that each start with `prefix`; none if nothing is assumed.
std::string list_assumptions(const Inspection& inspection, std::string_view prefix);
Report report_presets();
/// {"leaf": 64, "spine": 16}.
Json ports_to_json(const std::vector<TierPorts>& tiers);
/// Comments of YAML, if the fabric has defects.
std::string list_defects_as_faults(const Cluster& cluster);

}  // namespace collsim::report

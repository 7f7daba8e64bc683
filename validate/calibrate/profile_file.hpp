#pragma once

#include "validate/calibrate/calibrate.hpp"

namespace collsim::calibrate {

/// The profile, as YAML for people to read. The costs of `starting_profile`, which may be null, carry over
/// unless they were fitted again.
std::string to_profile_text(const std::vector<logs::MeasuredFile>& files, const Dataset& dataset,
                            const Calibration& calibration, const Value& starting_profile);

}  // namespace collsim::calibrate

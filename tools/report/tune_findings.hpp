#pragma once

#include "sim/study/tune.hpp"

// What `sim tune` says of its proposal, in its report and in each file that it writes.

namespace collsim::report {

/// With the tuner table, if there is one.
const std::vector<CallResult>& final_results(const Tuning& tuning);
double mean_gain(const Tuning& tuning, const std::vector<CallResult>& results);

/// What happens at the size that gains most, and at the one that loses most.
std::vector<std::string> tuning_reasons(const Tuning& tuning);
/// The gain, the reasons, what was held back, and every doubt and warning: a paragraph each.
std::vector<std::string> tuning_findings(const Tuning& tuning, const Warnings& warnings);

}  // namespace collsim::report

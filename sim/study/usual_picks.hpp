#pragma once

#include <stop_token>
#include <vector>

#include "model/nccl/tuner_rules.hpp"
#include "sim/reduce/forecast.hpp"
#include "sim/study/setup.hpp"

namespace collsim::inline study {

/// Rules that repeat, size by size, what is picked with no table: for each likely shape of communicator, and
/// then for any. The example tuner needs them, since it runs a call that matches no rule on one channel.
std::vector<TunerRule> usual_picks(const Scenario& scenario, const Environment& environment,
                                   const std::stop_token& stop);
/// Its work, which is none but for a closed tuner.
Forecast forecast_usual_picks(const System& system);

/// Appends a rule, or extends the last one if it differs only in ending where the new one begins.
void add_rule(std::vector<TunerRule>& rules, const TunerRule& rule);

}  // namespace collsim::inline study

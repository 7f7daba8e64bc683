#pragma once

#include <string>
#include <vector>

#include "sim/study/bystanders.hpp"

namespace collsim::inline study {

/// The configuration of NCCL's example tuner plugin.
struct TunerTable {
  std::string csv;
  std::vector<CallResult> results;  // the scenario's calls, run by that text
  std::vector<std::string> notes;
};

/// Throws InputError if a tuner has no say in any of the scenario's collectives.
void check_tuner_applies(const Scenario& scenario, Warnings& warnings);

/// The best algorithm, protocol and channels around each size of `results`, which are the picks under the
/// environment without the table. Other calls keep those picks. Throws InputError if it would slow one of the
/// bystanders all the same.
TunerTable make_tuner_table(const Scenario& scenario, const Environment& environment,
                            const std::vector<CallResult>& results, Bystanders& bystanders, OtherCalls others,
                            const RunOptions& options);

}  // namespace collsim::inline study

#pragma once

#include <map>
#include <set>
#include <string>

#include "validate/check/suspects.hpp"
#include "validate/measurement/nccl_tests.hpp"

namespace collsim {

/// What NCCL's own lines in a log say about the suspects. None of it lowers what is expected of the run.
struct Clues {
  /// Each with the log's words for it, and the change that reproduces it.
  std::map<Suspect, Rung> shown;
  std::set<Suspect> ruled_out;
};

/// Takes the variables that are suspects out of a run's, unless the scenario sets them alike.
Clues take_suspect_settings(TestRun& run, const Value& scenario);

/// Adds where the transports that NCCL logged differ from those of the healthy system.
void compare_transports(const DebugLog& log, const System& healthy, Clues& clues);

}  // namespace collsim

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "validate/check/suspects.hpp"
#include "validate/logs/nccl_tests.hpp"

namespace collsim::check {

/// What NCCL's own lines in a log say about the suspects. None of it lowers what is expected of the run.
struct Clues {
  /// Each with the log's words for it, and the change that reproduces it.
  std::map<Suspect, Severity> shown;
  /// Those for which the log shows the way, but not that it does harm. Each has the log's words.
  std::map<Suspect, std::string> hinted;
  std::set<Suspect> ruled_out;
  std::optional<int> channels;  // that NCCL made
};

/// Takes the variables that are suspects out of a run's, unless the scenario sets them alike.
Clues take_suspect_settings(logs::TestRun& run, const Value& scenario);

/// Adds where the transports that NCCL logged differ from those of the healthy system.
void compare_transports(const DebugLog& log, const System& healthy, Clues& clues);

/// Warns of each GPU that the log's file shows without its NVLinks, and adds it.
void compare_nvlinks(const logs::TestRun& run, const System& healthy, Clues& clues, Warnings& warnings);

}  // namespace collsim::check

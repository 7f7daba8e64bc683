#pragma once

#include <string>
#include <vector>

#include "validate/check/clues.hpp"
#include "validate/logs/test_job.hpp"

namespace collsim::check {

/// The healthy job that a run is held against.
struct Expectation {
  Collective collective = Collective::all_reduce;
  Experiment healthy;
  std::vector<logs::Assumption> assumptions;
  std::vector<std::string> doubts;
  bool machine_is_preset = false;
  bool network_assumed = false;
  bool launch_assumed = false;  // nothing says how many GPUs a thread launches
  /// Why the machine's GPU may not be the run's; empty if it is.
  std::string unknown_gpu;
  Clues clues;
  std::string_view source = "log";  // of the measured times
};

/// From what the run states, else from the user's scenario, which may be empty, else from what is usual.
/// Other runs may have shown its hosts to have `gpus_seen`, which is more than it uses.
Expectation expectation_for(logs::TestRun run, const Value& scenario, Warnings& warnings, int gpus_seen = 0);

Call call_of(const logs::TestRow& row, const Expectation& expectation);

}  // namespace collsim::check

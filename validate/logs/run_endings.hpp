#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "validate/logs/nccl_tests.hpp"

namespace collsim::logs {

/// A line that says that a job died.
struct FailureMessage {
  int line;
  std::string quoted;  // with the last warning of NCCL's before it
};

/// The lines from one header of nccl-tests to the next, and what they show of how the run ended.
struct PrintedRun {
  TestRun run;
  std::optional<std::string> label;   // of its line of options, if it has one
  std::set<std::string> processes;    // of the ranks listed
  std::set<std::string> first_ranks;  // those of them that call themselves rank 0
  int launched = 0;                   // processes, if the log has mpirun's command
  bool has_footer = false;
  std::string failed_footer;  // the line, if it says FAILED
  bool stops_early = false;   // within a row, or before the last size that its header announces
  std::string last_warning;   // of NCCL's
  std::optional<FailureMessage> message;
};

/// The runs of a file, each with its `failure` and its doubt of MPI. Each source has its runs in order.
std::vector<TestRun> settle_endings(std::vector<std::vector<PrintedRun>> sources, Warnings& warnings);

/// A line of a log in quotes, cut short only if it is far longer than any such message.
std::string quote_message(std::string_view line);

/// "nccl-tests found WRONG DATA in 2 rows, first at 1MiB"; empty if no row has any.
std::string describe_wrong_data(const TestRun& run);

}  // namespace collsim::logs

#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <thread>

#include "sim/reduce/run.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/interruption.hpp"

namespace collsim::cli {

/// While it lives, says how a run is going: first after two seconds, then at growing intervals. Ctrl-C
/// cancels the run.
class ProgressMeter {
 public:
  /// `unit` is what Progress::done counts, in the plural.
  ProgressMeter(const Invocation& invocation, std::string unit);

  /// As the flags give them. They report here, and say first if the work will be long.
  RunOptions options();
  /// Leaves out the next report, because the user has just seen a result.
  void skip_report();
  /// Shows a line about a finished part. It waits for the first report, so a short run shows none.
  void show(const std::string& line);

 private:
  void report_until(const std::stop_token& stop);
  void report(std::chrono::seconds elapsed);

  const Invocation& invocation_;
  std::string unit_;
  Progress progress_;
  std::mutex mutex_;  // for standard error, and the three below
  bool is_long_ = false;
  bool skips_report_ = false;
  std::string held_lines_;
  Interruption interruption_{progress_};
  std::jthread reporter_;
};

}  // namespace collsim::cli

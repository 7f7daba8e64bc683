#pragma once

#include <string>
#include <thread>

#include "sim/reduce/run.hpp"
#include "tools/cli/command.hpp"

namespace collsim::cli {

/// While it lives, says how a run is going: first after two seconds, then at growing intervals.
class ProgressMeter {
 public:
  /// `unit` is what Progress::done counts, in the plural.
  ProgressMeter(const Invocation& invocation, std::string unit);

  /// As the flags give them. They report here, and say first if the work will be long.
  RunOptions options();

 private:
  const Invocation& invocation_;
  Progress progress_;
  std::jthread reporter_;
};

}  // namespace collsim::cli

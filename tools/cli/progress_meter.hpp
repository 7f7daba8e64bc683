#pragma once

#include <iosfwd>
#include <string>
#include <thread>

#include "sim/timing/simulate.hpp"

namespace collsim::cli {

/// While it lives, says how a run is going: first after two seconds, then at growing intervals.
class ProgressMeter {
 public:
  /// `unit` is what Progress::done counts, in the plural.
  ProgressMeter(std::ostream& stream, std::string unit);

  Progress* progress() { return &progress_; }

 private:
  Progress progress_;
  std::jthread reporter_;
};

}  // namespace collsim::cli

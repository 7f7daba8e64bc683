#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/hardware/import/debug_log.hpp"

namespace collsim::inline hardware {

/// No rate, latency or size in a log is larger, so such a number is damage.
std::optional<double> parse_figure(std::string_view text, double most = 1e6);

/// Gathers the plan from the lines of many threads, each of which works for one communicator at a time.
class LoggedPlanReader {
 public:
  /// `ranks` is the size of the communicator, if this line states it.
  void read(const LogLine& line, std::optional<int> ranks);
  /// What threads logged without naming their communicator counts only if `only_size` is set.
  LoggedPlan plan_of(std::optional<int> ranks, bool only_size) const;

 private:
  /// What one thread logged for one communicator.
  struct Part {
    std::optional<int> ranks;
    LoggedPlan plan;
    std::vector<Words> tuning;
    enum class Tree { unseen, open, whole } tree = Tree::unseen;
  };

  Part& part_of(const LogLine& line, std::optional<int> ranks);
  static void read_tree(const LogLine& line, Part& part);

  std::vector<Part> parts_;
  std::map<std::string, std::size_t> current_;  // by host and thread
};

}  // namespace collsim::inline hardware

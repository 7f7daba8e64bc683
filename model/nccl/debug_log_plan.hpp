#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/nccl/debug_log.hpp"

namespace collsim {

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
    std::optional<Collective> last_call;
    std::vector<std::optional<Algorithm>> columns;  // of the tuning table
    enum class Tree { unseen, open, whole } tree = Tree::unseen;
  };

  Part& part_of(const LogLine& line, std::optional<int> ranks);
  static void read_tree(const LogLine& line, Part& part);
  static void read_table(WordSpan words, Part& part);

  std::vector<Part> parts_;
  std::map<std::string, std::size_t> current_;  // by host and thread
};

}  // namespace collsim

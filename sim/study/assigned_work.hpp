#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/scenario/scenario.hpp"

namespace collsim::inline study {

/// What a scenario asks to be done, apart from how and on what hardware. Two times can be ranked only if they
/// are for the same.
class AssignedWork {
 public:
  explicit AssignedWork(const Scenario& scenario);

  /// Equal for the same work.
  std::size_t digest() const;
  /// Each way in which this differs, as "ranks: 16 -> 32". None if it is the same.
  std::vector<std::string> changes_from(const AssignedWork& baseline) const;

 private:
  /// In a real job, a change of shape changes the compute times and the sizes too.
  enum class Role { shape, compute, size, other };
  struct Aspect {
    Role role;
    std::string name;
    std::string text;
    std::string detail;  // compared, but too long to show
  };

  void add_calls(const std::string& prefix, const std::vector<Call>& calls);
  void add_split(const std::vector<std::vector<int>>& split);
  void add_workload(const Workload& workload);

  std::vector<Aspect> aspects_;
  bool is_workload_;
};

}  // namespace collsim::inline study

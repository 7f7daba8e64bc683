#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/scenario/scenario.hpp"

namespace collsim::inline study {

/// Racks and nodes come in different sizes, so "4,096 GPUs" may be 4,032 or 4,104. A collective's time hardly
/// moves over so small a range.
inline constexpr double rank_tolerance = 0.03;

/// As much of some work as tells whether other work is about the same: equal, but for a few ranks more or
/// fewer and what follows from that.
struct WorkOutline {
  std::size_t digest = 0;      // of all that must be equal
  std::vector<double> counts;  // of ranks and communicators
  std::vector<double> sizes;   // which nccl-tests rounds to suit the ranks

  bool is_near(const WorkOutline& other) const;
};

/// What a scenario asks to be done, apart from how and on what hardware. Two times can be ranked only if they
/// are for the same.
class AssignedWork {
 public:
  explicit AssignedWork(const Scenario& scenario);

  /// Equal for the same work.
  std::size_t digest() const;
  WorkOutline outline() const;
  /// Each way in which this differs, as "ranks: 16 -> 32". None if it is the same.
  std::vector<std::string> changes_from(const AssignedWork& baseline) const;

 private:
  /// In a real job, a change of shape changes the compute times and the sizes too.
  enum class Role { shape, compute, size, other };
  struct Aspect {
    Role role;
    std::string name;
    std::string text;
    std::string detail;               // compared, but too long to show
    std::optional<WorkOutline> near;  // if it need not be equal in work that is about the same
  };

  void add_calls(const std::string& prefix, const std::vector<Call>& calls);
  void add_split(const std::vector<std::vector<int>>& split);
  void add_workload(const Workload& workload);

  std::vector<Aspect> aspects_;
  bool is_workload_;
};

}  // namespace collsim::inline study

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/base/value.hpp"

namespace collsim::inline scenario {

/// The job's ranks in each of several communicators, ascending. No rank is in two.
using RankSets = std::vector<std::vector<int>>;

/// One way of dividing ranks into communicators of equal size, such as the tensor-parallel one.
struct Group {
  std::string name;
  RankSets members;

  int size() const { return static_cast<int>(members.front().size()); }
};

/// A block of `size` x `stride` ranks holds `stride` communicators, interleaved.
RankSets deal(const std::vector<int>& ranks, int size, int stride);

/// Reads a workload's `groups`, and adds the one called `all`.
std::vector<Group> read_groups(const Value& groups, int ranks);

/// The communicators that nccl-tests makes from NCCL_TESTS_SPLIT or NCCL_TESTS_SPLIT_MASK, rank 0's first.
RankSets read_split(const Value& variable, int ranks, int ranks_per_process);

}  // namespace collsim::inline scenario

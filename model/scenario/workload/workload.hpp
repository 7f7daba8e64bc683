#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/nccl/collective.hpp"
#include "model/scenario/workload/groups.hpp"

namespace collsim::inline scenario {

/// A computation or a collective, as the user wrote it.
struct Operation {
  std::string name;
  Location where;
  std::string stream;
  Time compute;
  std::optional<Call> call;  // in place of `compute`
  int group = 0;             // every communicator of which runs the call
};

/// One run of an operation.
struct Task {
  int operation;
  std::vector<int> repetition;  // of each block around it, outermost first
  /// The tasks that end before it starts: those that it names, and the one before it on its stream and its
  /// group.
  std::vector<int> after;
};

/// One step of a job.
struct Workload {
  std::vector<Group> groups;
  std::vector<Operation> operations;
  std::vector<Task> tasks;  // in the order of issue; their dependencies have no cycle

  /// "gradients[3]".
  std::string label(int task) const;
};

/// Reads a scenario's `workload`.
Workload read_workload(const Value& document, int ranks, Warnings& warnings);

}  // namespace collsim::inline scenario

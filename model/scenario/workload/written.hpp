#pragma once

#include "model/scenario/workload/workload.hpp"

namespace collsim::inline scenario {

/// A workload as the user wrote it, with its blocks repeated, before it is dealt to the ranks.
struct WrittenStep {
  struct Action {
    Operation operation;
    Time compute;
    Call call;  // of a send, only the size
    int group = 0;
    int neighbour = 0;           // of a send or a receive: -1 for the previous stage, 1 for the next
    std::vector<bool> on_stage;  // empty for all ranks
  };
  /// One run of an action.
  struct Run {
    int action;
    std::vector<int> repetition;
    std::vector<int> after;  // the runs that it names
  };
  /// The runs of a block with the schedule 1f1b.
  struct Interleaving {
    int first;
    int forward;  // runs in one repetition
    int backward;
    int repeat;
  };

  std::vector<Group> groups;
  std::optional<int> pipeline;  // the group
  std::vector<Action> actions;
  std::vector<Run> runs;  // as written
  std::vector<Interleaving> interleavings;

  int stages() const { return pipeline ? groups[*pipeline].size() : 1; }
};

/// Reads a scenario's `workload` that has `operations`.
WrittenStep read_written_step(const Value& document, int ranks, Warnings& warnings);

}  // namespace collsim::inline scenario

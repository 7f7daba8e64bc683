#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {

/// One rank's part in a call.
struct Entrance {
  int timeline;
  int activity;
  const RecordedCall* call;
};

/// A process group's collectives, or its messages one way between two ranks.
struct RecordedCommunicator {
  std::string name;
  std::string description;
  std::vector<int> ranks;  // ascending; none if a message's peer is unknown
  bool is_pair = false;
  bool upwards = false;  // from the pair's lower rank
  /// Each call, with the recorded ranks that make it. A sender comes first.
  std::vector<std::vector<Entrance>> calls;

  /// How far apart its ranks are, or 0 if unevenly.
  int stride() const;
  /// The description, if it has one of its own.
  const std::string& title() const {
    return description.empty() || description == "undefined" ? name : description;
  }
};

/// Pairs the ranks' calls by communicator and order. Throws InputError if they disagree.
std::vector<RecordedCommunicator> pair_calls(const Recording& recording, int world_size,
                                             std::vector<std::string>& assumptions);

/// A call's size as nccl-tests prints it, if the trace has it.
std::optional<Bytes> size_of(const RecordedCall& call, int ranks);

}  // namespace collsim::inline scenario

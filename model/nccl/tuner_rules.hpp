#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/diagnostics.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline nccl {

/// One row of the table that NCCL's example tuner plugin reads. An empty condition matches anything.
struct TunerRule {
  Collective collective = Collective::all_reduce;
  Bytes least;  // both bounds are included
  Bytes most;
  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;
  int channels = 0;  // 0 keeps NCCL's count
  std::optional<int> nodes;
  std::optional<int> ranks;
  std::optional<int> grouped_calls;
  std::optional<int> registered;

  /// For a call that is made by itself, on buffers that are not registered.
  bool matches(const Call& call, int comm_nodes, int comm_ranks) const;
};

/// The first rule that matches a call, and whose algorithm and protocol are allowed, decides. With no such
/// rule NCCL picks, and the call gets one channel.
struct TunerRules {
  std::string path;  // empty if they come from no file
  std::vector<TunerRule> rules;
};

/// Reads a table as the example plugin does, with a warning wherever that is not as it was meant.
TunerRules read_tuner_rules(std::string_view text, const std::string& path, Warnings& warnings);

}  // namespace collsim::inline nccl

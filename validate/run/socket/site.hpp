#pragma once

#include <optional>
#include <string>

#include "model/base/value.hpp"
#include "validate/run/group/group.hpp"

namespace collsim::run::net {

/// The machines and the network that a group runs on, as the model is told of them.
struct Site {
  Value topology;
  bool modelled = true;
  std::string note;  // what a reader of the predictions should know
  /// Of the ranks on this machine: their number, and this one's place among them.
  int local_ranks = 0;
  int local_rank = 0;
};

/// All ranks must call it, and all get the root's topology. `speed` replaces what the interface states.
Site survey(Group& group, int cores, std::optional<Rate> speed);

}  // namespace collsim::run::net

#pragma once

#include <optional>
#include <string>

#include "model/schedule/folding.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

/// How far the machines of a job stand for each other in one call.
struct Repetition {
  std::optional<int> period;  // the machines after which both the hardware and NCCL's use of it repeat
  std::optional<MeanFabric> mean_fabric;  // without which the period would be longer, or there would be none
  std::string obstacle;                   // why there is no period, in a few words, if one would save time
};

Repetition find_repetition(const System& system, const Call& call, const Choice& choice);

}  // namespace collsim::inline reduce

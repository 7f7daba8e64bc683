#pragma once

#include <optional>
#include <string>

#include "sim/reduce/problem.hpp"

namespace collsim::inline reduce {

/// How far the machines of a job stand for each other on its hardware, or in one call.
struct Repetition {
  std::optional<int> period;  // the machines after which both the hardware and NCCL's use of it repeat
  std::string obstacle;       // why there is no period, in a few words, if one would save time
};

/// Why the job's nodes differ, whatever the shape of its fabric: "ECMP routing". Empty if they do not, and
/// the job's machines are then the cluster's first, in order.
std::string why_nodes_differ(const System& system);
/// Of the hardware and its routes alone.
Repetition find_repetition(const System& system);
Repetition find_repetition(const System& system, const Choice& choice);

/// Whether each head of an NVLS all-reduce meets the same as the first, and shares only NVLinks with others.
bool heads_are_alike(const System& system, const Problem& problem);

}  // namespace collsim::inline reduce

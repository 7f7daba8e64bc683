#pragma once

#include "sim/study/explain/explain.hpp"
#include "sim/study/knobs.hpp"

namespace collsim::inline study {

/// What might speed the explained call up, one thing at a time. None has been simulated.
std::vector<Remedy> propose_changes(const Explanation& explanation, const SearchSpace& space);

/// Those that were timed, with their gains over `before`, and without the caveats that are `known`.
std::vector<Remedy> with_gains(std::vector<Remedy> tried, Time before, const Warnings& known);
/// Gains first, but what must be bought comes after whatever does as well.
std::vector<Remedy> best_of_each_topic(std::vector<Remedy> timed);
/// The topics of hardware of which no change could be timed.
std::vector<std::string> topics_not_tried(const std::vector<Remedy>& tried);

/// Simulates the document with each proposed change, and fills in `changes` and `not_tried`. `known` has the
/// warnings that the scenario already has.
void try_changes(Explanation& explanation, const RunOptions& options, const Warnings& known);

}  // namespace collsim::inline study

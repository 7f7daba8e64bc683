#pragma once

#include "sim/study/explain/explain.hpp"

namespace collsim::inline study {

/// Lists the rivals of each contest's pick. In the contest at index `focus` all are timed. With `all_sizes`,
/// so are those that may win another.
void run_rivals(const Experiment& experiment, std::vector<Contest>& contests, std::size_t focus,
                bool all_sizes, const RunOptions& options);

}  // namespace collsim::inline study

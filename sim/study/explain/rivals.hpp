#pragma once

#include "sim/study/explain/explain.hpp"

namespace collsim::inline study {

/// Lists the rivals of each contest's pick. At the size of `focus` all are timed. With `all_sizes`, so are
/// those that may win at another.
void run_rivals(const Experiment& experiment, std::vector<Contest>& contests, const Call& focus,
                bool all_sizes, const RunOptions& options);

}  // namespace collsim::inline study

#pragma once

#include "tools/report/report.hpp"
#include "tools/report/tune_files.hpp"

namespace collsim::report {

/// The text is a shell script: all but its `export` and `unset` lines are comments.
Report report_tune(const System& baseline, const Tuning& tuning, const TuneFiles& files,
                   const Warnings& warnings);

}  // namespace collsim::report

#pragma once

#include "sim/study/tune.hpp"
#include "tools/report/report.hpp"

namespace collsim {

/// Where `sim tune` has written its files.
struct TuneFiles {
  std::optional<std::string> conf;
  std::optional<std::string> tuner_table;
};

/// The text is a shell script: all but its `export` and `unset` lines are comments.
Report report_tune(const System& baseline, const Tuning& tuning, const TuneFiles& files);

/// The text of an nccl.conf.
std::string to_nccl_conf(const Environment& environment);

}  // namespace collsim

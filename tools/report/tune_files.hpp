#pragma once

#include "sim/study/tune.hpp"

// What `sim tune` writes for a shell, for NCCL and for its tuner plugin. Each has all the findings as
// comments.

namespace collsim::report {

/// Where `sim tune` has written its files.
struct TuneFiles {
  std::optional<std::string> conf;
  std::optional<std::string> tuner_table;
};

/// Any text as lines that all three take for comments.
std::string as_comment(const std::string& text);

/// Exports what the files do not hold, and unsets what would override them.
std::string to_script(const Tuning& tuning, const TuneFiles& files, const Warnings& warnings);
std::string to_nccl_conf(const System& baseline, const Tuning& tuning, const Warnings& warnings);
std::string to_tuner_csv(const System& baseline, const Tuning& tuning, const Warnings& warnings);

}  // namespace collsim::report

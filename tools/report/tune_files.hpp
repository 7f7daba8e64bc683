#pragma once

#include "sim/study/gain_range.hpp"
#include "sim/study/tune.hpp"

// What `sim tune` says of its proposal, and writes for a shell, for NCCL and for its tuner plugin. Each file
// has all the findings as comments.

namespace collsim::report {

/// Where `sim tune` has written its files.
struct TuneFiles {
  std::optional<std::string> conf;
  std::optional<std::string> tuner_table;
};

/// With the tuner table, if there is one.
const std::vector<CallResult>& final_results(const Tuning& tuning);
double mean_gain(const Tuning& tuning, const std::vector<CallResult>& results);
/// Of the gain of one of `results` over the baseline, and of their mean.
GainRange gain_range(const Tuning& tuning, const std::vector<CallResult>& results, std::size_t index);
GainRange mean_gain_range(const Tuning& tuning, const std::vector<CallResult>& results);
/// The same for a workload's step.
double step_gain(const Tuning& tuning);
GainRange step_gain_range(const Tuning& tuning);
/// What happens at the size that gains most and at the one that loses most, or to a step's parts.
std::vector<std::string> tuning_reasons(const Tuning& tuning);
/// The gain, the reasons, what was held back, and every doubt and warning: a paragraph each.
std::vector<std::string> tuning_findings(const Tuning& tuning, const Warnings& warnings);

/// Any text as lines that all three take for comments.
std::string as_comment(const std::string& text);

/// Exports what the files do not hold, and unsets what would override them.
std::string to_script(const Tuning& tuning, const TuneFiles& files, const Warnings& warnings);
std::string to_nccl_conf(const System& baseline, const Tuning& tuning, const Warnings& warnings);
std::string to_tuner_csv(const System& baseline, const Tuning& tuning, const Warnings& warnings);

}  // namespace collsim::report

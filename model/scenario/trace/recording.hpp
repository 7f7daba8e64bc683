#pragma once

#include <memory>

#include "model/base/input_file.hpp"
#include "model/base/value.hpp"
#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {

/// Whether a path is a trace, or a folder that holds one.
bool holds_traces(const std::string& path);

/// Reads the files and folders of `workload.trace`, once for each command. Throws InputError for a file that
/// is no whole trace, and for files of different runs.
std::shared_ptr<const Recording> read_recording(const Value& paths);

/// Its two parts.
RankRecord read_rank(const NextBlock& next, const std::string& file);
Recording join_ranks(std::vector<RankRecord> ranks);

}  // namespace collsim::inline scenario

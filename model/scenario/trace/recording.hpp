#pragma once

#include <memory>

#include "model/base/value.hpp"
#include "model/scenario/trace/record.hpp"

namespace collsim::inline scenario {

/// Whether a path is a trace, or a folder that holds one. A flight recorder's dump and NCCL's log of calls
/// count, unless they are of nccl-tests.
bool holds_traces(const std::string& path);

/// Reads the files and folders of `workload.trace`, once for each command. Throws InputError for a file that
/// is no whole trace, and for files of different runs.
std::shared_ptr<const Recording> read_recording(const Value& paths);

/// The same for the contents of at least one file.
Recording read_recording(const std::vector<std::string_view>& texts);

}  // namespace collsim::inline scenario

// Tells the files that record a job's calls from all others, by their contents.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collsim::inline scenario {

/// Of a folder, only the files of the first kind that it has are read.
enum class TraceFileKind { profile, nccl_tests, flight_recorder, nccl_log, pickle, other };

/// By a file's first block, which is too little to know a log by.
TraceFileKind kind_of_start(std::string_view start);

/// False for a pipe, which could not be read again.
bool is_trace(const std::string& path);
/// A folder may also hold logs, scripts and results. A file that is named as a trace must be one.
std::vector<std::string> traces_in(const std::string& folder);

}  // namespace collsim::inline scenario

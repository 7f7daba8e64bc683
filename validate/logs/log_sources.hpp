#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/base/log_lines.hpp"

namespace collsim::logs {

/// If the line is the one of nccl-tests' header that lists its options: what a launcher put before it,
/// without any time of day. That is "gpu-01:" under pdsh, "[pod/a/b]" under kubectl, and empty with no
/// launcher.
std::optional<std::string> label_of_header(const LogLine& line);

/// Parts the lines by their source, where several runs printed at once under different labels. A line with
/// none of those labels stays with the line before it, and those before the first label go to every part.
std::vector<std::vector<LogLine>> split_sources(std::vector<LogLine> lines);

}  // namespace collsim::logs

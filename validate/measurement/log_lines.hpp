#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collsim {

using Words = std::vector<std::string>;

/// A line of a job's output. NCCL writes its log into the middle of the program's lines.
struct LogLine {
  int number;
  Words program;  // what the program printed, after any prefix of a launcher
  Words nccl;     // what follows "NCCL INFO" or "NCCL WARN"
};

/// Splits a job's output into words, without the codes that colour a terminal.
std::vector<LogLine> split_log(std::string_view text);

}  // namespace collsim

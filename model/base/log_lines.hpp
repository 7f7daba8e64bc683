#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace collsim::inline base {

using Words = std::vector<std::string>;
using WordSpan = std::span<const std::string>;

/// A line of a job's output. NCCL writes its log into the middle of the program's lines.
struct LogLine {
  int number;
  Words program;  // what the program printed, after any prefix of a launcher
  Words nccl;     // what follows the last "NCCL INFO" or "NCCL WARN"; one before that was cut short
  /// Of NCCL's message: who wrote it, the spaces before it, and its level.
  std::string host;
  std::string thread;  // "pid:tid"
  int indent = 0;
  bool warning = false;
};

/// Splits a job's output into words, without the codes that colour a terminal or the wrapping of a
/// container's runtime. Empty lines are left out. Throws InputError, naming `file`, if there are too many.
std::vector<LogLine> split_log(std::string_view text, const std::string& file);

using Phrase = std::initializer_list<std::string_view>;

/// The words after a phrase. Its first word may have a prefix glued to it.
std::optional<WordSpan> after(WordSpan words, Phrase phrase);
/// Empty if there is none.
std::string word_after(WordSpan words, Phrase phrase);
/// A whole number from 0, which a comma may follow.
std::optional<int> parse_count(std::string_view word);
std::optional<int> count_after(WordSpan words, Phrase phrase);
std::string join(WordSpan words);

}  // namespace collsim::inline base

#pragma once

#include <string>
#include <vector>

namespace collsim {

struct Column {
  std::string heading;
  std::string unit;
  bool numeric = false;  // aligned right
};

/// A cell that brings its own column.
struct Figure {
  Column column;
  std::string text;
};

/// Rows for a terminal.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;

  /// Headings are on lines that start with '#', as in nccl-tests, so that scripts can skip them.
  std::string to_text() const { return lay_out('#'); }
  /// For a table among prose.
  std::string to_plain_text() const { return lay_out(' '); }
  std::string lay_out(char heading_lead) const;
};

/// Text with its control characters replaced, so that it stays on its line and cannot steer a terminal.
std::string printable(std::string text);
/// Text as one word of a shell command, in quotes where it needs them.
std::string shell_word(const std::string& text);

}  // namespace collsim

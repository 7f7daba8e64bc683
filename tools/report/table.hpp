#pragma once

#include <string>
#include <vector>

namespace collsim::report {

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

 private:
  std::string lay_out(char heading_lead) const;
};

}  // namespace collsim::report

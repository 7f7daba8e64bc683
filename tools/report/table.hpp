#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/units.hpp"

namespace collsim::report {

/// Rows for a terminal, written cell by cell. Each cell names its column, so every row must give its cells in
/// the same order. A row that stops early is filled with "-".
class Table {
 public:
  /// Starts a row, which `remark` precedes on a line of its own.
  Table& row(std::string remark = "");
  Table& text(std::string_view heading, std::string_view text, std::string_view unit = "");
  /// Aligned right, as are those below.
  Table& number(std::string_view heading, std::string_view text, std::string_view unit = "");
  Table& count(std::string_view heading, std::int64_t count, std::string_view unit = "");
  Table& time(std::string_view heading, const std::optional<Time>& time);
  /// Makes the column of the last cell at least so wide.
  Table& at_least(std::size_t width);

  /// Headings are on lines that start with '#', as in nccl-tests, so that scripts can skip them.
  std::string to_text() const { return lay_out('#', ' '); }
  /// Its two parts, for a table that is printed a row at a time.
  std::string headings() const { return line('#', headings_) + line('#', units_); }
  std::string last_row() const { return line(' ', rows_.back()); }
  /// For a table among prose.
  std::string to_plain_text() const { return lay_out(' ', ' '); }
  /// For a table in a shell script.
  std::string to_comment() const { return lay_out('#', '#'); }

 private:
  struct Column {
    std::size_t width;
    bool numeric;
  };
  struct Row {
    std::string remark;
    std::vector<std::string> cells;
  };

  Table& add(std::string_view heading, std::string_view text, std::string_view unit, bool numeric);
  std::string line(char lead, const Row& row) const;
  std::string lay_out(char heading_lead, char row_lead) const;

  std::vector<Column> columns_;
  Row headings_;
  Row units_;
  std::vector<Row> rows_;
};

}  // namespace collsim::report

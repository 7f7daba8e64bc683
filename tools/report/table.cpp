#include "tools/report/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/report/text.hpp"

namespace collsim::report {

Table& Table::row(std::string remark) {
  rows_.push_back({std::move(remark), {}});
  return *this;
}

Table& Table::text(std::string_view heading, std::string_view text, std::string_view unit) {
  return add(heading, text, unit, false);
}

Table& Table::number(std::string_view heading, std::string_view text, std::string_view unit) {
  return add(heading, text, unit, true);
}

Table& Table::count(std::string_view heading, std::int64_t count, std::string_view unit) {
  return number(heading, std::to_string(count), unit);
}

Table& Table::time(std::string_view heading, const std::optional<Time>& time) {
  return number(heading, time ? fixed(time->us()) : "-", "us");
}

Table& Table::add(std::string_view heading, std::string_view text, std::string_view unit, bool numeric) {
  std::vector<std::string>& cells = rows_.back().cells;
  if (cells.size() == columns_.size()) {
    headings_.cells.emplace_back(heading);
    units_.cells.push_back(unit.empty() ? "" : fmt::format("({})", unit));
    columns_.push_back({std::max(heading.size(), units_.cells.back().size()), numeric});
  }
  std::size_t& width = columns_[cells.size()].width;
  width = std::max(width, text.size());
  cells.emplace_back(text);
  return *this;
}

Table& Table::at_least(std::size_t width) {
  Column& column = columns_[rows_.back().cells.size() - 1];
  column.width = std::max(column.width, width);
  return *this;
}

std::string Table::line(char lead, const Row& row) const {
  std::string text(1, lead);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::string cell = i < row.cells.size() ? printable(row.cells[i]) : "-";
    text += columns_[i].numeric ? fmt::format(" {:>{}} ", cell, columns_[i].width)
                                : fmt::format(" {:<{}} ", cell, columns_[i].width);
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return (row.remark.empty() ? "" : comment_line(row.remark)) + (text.size() > 1 ? text + '\n' : "");
}

std::string Table::lay_out(char heading_lead, char row_lead) const {
  std::string text = line(heading_lead, headings_) + line(heading_lead, units_);
  for (const Row& row : rows_) text += line(row_lead, row);
  return text;
}

}  // namespace collsim::report

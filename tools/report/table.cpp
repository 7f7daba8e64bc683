#include "tools/report/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/report/text.hpp"

namespace collsim::report {

std::string Table::lay_out(char heading_lead) const {
  std::vector<std::string> headings;
  std::vector<std::string> units;
  std::vector<std::size_t> widths;
  for (const Column& column : columns) {
    headings.push_back(column.heading);
    units.push_back(column.unit.empty() ? "" : "(" + column.unit + ")");
    std::size_t width = std::max(headings.back().size(), units.back().size());
    for (const auto& row : rows) width = std::max(width, row[widths.size()].size());
    widths.push_back(width);
  }
  std::string text;
  const auto add_line = [&](char lead, const std::vector<std::string>& cells) {
    std::string line(1, lead);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      line += columns[i].numeric ? fmt::format(" {:>{}} ", printable(cells[i]), widths[i])
                                 : fmt::format(" {:<{}} ", printable(cells[i]), widths[i]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (line.size() > 1) text += line + '\n';
  };
  add_line(heading_lead, headings);
  add_line(heading_lead, units);
  for (const auto& row : rows) add_line(' ', row);
  return text;
}

}  // namespace collsim::report

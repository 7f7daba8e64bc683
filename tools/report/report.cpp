#include "tools/report/report.hpp"

#include <algorithm>
#include <ostream>

#include "model/base/unit_text.hpp"
#include "tools/report/json.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

constexpr int json_format = 1;

void flatten(const Json& object, const std::string& prefix, Json& flat) {
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) {
      flatten(value, prefix + key + "_", flat);
    } else {
      flat[prefix + key] = value;
    }
  }
}

/// Whether a spreadsheet would run it. Some drop leading blanks first, and some take full-width signs too.
bool looks_like_formula(std::string_view text) {
  constexpr std::array<std::string_view, 8> signs{"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  const std::string_view rest = text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const bool signed_text =
      std::ranges::any_of(signs, [&](std::string_view sign) { return rest.starts_with(sign); });
  return (signed_text || text.find_first_of("\t\r\n") == 0) && !parse_number(text);
}

std::string csv_cell(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_number() || value.is_boolean()) return value.dump();
  std::string text = value.is_string() ? value.get<std::string>() : on_one_line(value);
  if (looks_like_formula(text)) text.insert(0, 1, '\'');
  // Spreadsheets also split at a bare semicolon or tab, and what follows could be a formula.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  return '"' + replace_all(text, '"', R"("")") + '"';
}

/// A result's `reduction` is about the simulator, so only the document has it.
Json without_reductions(Json records) {
  for (Json& record : records) record.erase("reduction");
  return records;
}

std::string to_csv(const Json& records) {
  std::vector<Json> rows;
  Json headings = Json::object();
  for (const Json& record : records) {
    flatten(record, "", rows.emplace_back(Json::object()));
    for (const auto& cell : rows.back().items()) headings[cell.key()] = cell.key();
  }
  rows.insert(rows.begin(), headings);
  std::string text;
  for (const Json& row : rows) {
    const char* separator = "";
    for (const auto& heading : headings.items()) {
      text += std::exchange(separator, ",") + csv_cell(row.value(heading.key(), Json()));
    }
    text += '\n';
  }
  return text;
}

}  // namespace

Report::Report(std::string text, Json document, Json records)
    : text_(std::move(text)),
      document_(std::make_shared<Json>(std::move(document))),
      records_(std::make_shared<Json>(without_reductions(std::move(records)))) {}

Json Report::document(const Warnings& warnings) const {
  Json document{{"format", json_format}, {"warnings", warnings.messages()}};
  document.update(*document_);
  return document;
}

void print(const Report& report, Format format, const Warnings& warnings, std::ostream& out) {
  switch (format) {
    case Format::table: out << report.text(); break;
    case Format::csv: out << to_csv(report.records()); break;
    case Format::json:
      out << report.document(warnings).dump(1, ' ', false, Json::error_handler_t::replace) << '\n';
  }
}

}  // namespace collsim::report

#include "tools/report/csv.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "model/base/unit_text.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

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

}  // namespace

void CsvColumns::add(const Json& record) {
  Json flat = Json::object();
  flatten(record, "", flat);
  for (const auto& cell : flat.items()) names_[cell.key()] = cell.key();
}

std::string CsvColumns::row(const Json& record) const {
  Json flat = Json::object();
  flatten(record, "", flat);
  std::string text;
  const char* separator = "";
  for (const auto& name : names_.items())
    text += std::exchange(separator, ",") + csv_cell(flat.value(name.key(), Json()));
  return text + '\n';
}

}  // namespace collsim::report
